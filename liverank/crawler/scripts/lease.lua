-- Leases the best hosts that may be asked, each with its best URLs.
-- given: [lane, most hosts, most tasks of a host, token, term]
-- Returns the milliseconds until more may be due, then for each host [host, delay, URLs and priorities, histories].

local lane, most_hosts, most_tasks, token, term = unpack(given)

local function due(name)
  local members = call('ZRANGE', key(name), '-inf', now, 'BYSCORE', 'LIMIT', 0, 500)
  if members[1] then call('ZREM', key(name), unpack(members)) end
  return members
end

for _, lease in ipairs(due('leases')) do
  local host, held = string.match(lease, '^%S*'), call('HGETALL', key('lease:' .. lease))
  for place = 1, #held, 2 do call('ZADD', queue(host), held[place + 1], held[place]) end
  call('DEL', key('lease:' .. lease))
  if call('HGET', key('holders'), host) == lease then call('HDEL', key('holders'), host) end
  wake(host)
end
for _, url in ipairs(due('later')) do requeue(url) end
for _, host in ipairs(due('resting')) do wake(host) end

local answer = {0}
for _, host in ipairs(call('ZRANGE', key('ready:' .. lane), 0, most_hosts - 1, 'REV')) do
  if call('EXISTS', key('wanted:' .. host)) == 1 then
    rest(host, now + 100)
  else
    -- About a second's worth, so that priorities stay fresh and a slow host keeps no worker waiting.
    local count = math.max(1, math.floor(1000 / math.max(delay(host), 1000 / most_tasks)))
    local lease, taken, urls = host .. ' ' .. token, call('ZPOPMAX', queue(host), count), {}
    for place = 1, #taken, 2 do urls[#urls + 1] = taken[place] end
    call('HSET', key('lease:' .. lease), unpack(taken))
    hold(host, lease, term)
    answer[#answer + 1] = {host, delay(host), taken, call('HMGET', key('histories'), unpack(urls))}
  end
end

if #answer == 1 then
  answer[1] = term
  for _, name in ipairs({'resting', 'later'}) do
    local first = call('ZRANGE', key(name), 0, 0, 'WITHSCORES')[2]
    if first then answer[1] = math.min(answer[1], first - now) end
  end
end
return answer
