-- Admits new URLs while their domain has room, and raises the priority of those that wait.
-- given: for each host, [host, domain, most pages, most hosts, offers]; an offer is [URL, depth, credit, argument],
-- where `argument` is the place in ARGV of a new URL's history, or 0.

local function has_room(host, domain, most_pages, most_hosts)
  if tonumber(call('HGET', key('pages'), domain) or 0) >= most_pages then return false end
  if call('SISMEMBER', key('known'), host) == 1 then return true end
  if tonumber(call('HGET', key('hosts'), domain) or 0) >= most_hosts then return false end
  call('SADD', key('known'), host)
  call('HINCRBY', key('hosts'), domain, 1)
  return true
end

for _, group in ipairs(given) do
  local host, domain, most_pages, most_hosts, offers = unpack(group)
  for _, offer in ipairs(offers) do
    local url, depth, credit, argument = unpack(offer)
    local known = call('HGET', key('depths'), url)
    if known then
      local waiting = call('ZADD', queue(host), 'XX', 'INCR', credit, url)
      if depth < tonumber(known) then
        call('HSET', key('depths'), url, depth)
        if not waiting then call('HINCRBY', key('reoffer'), url, 1) end
      end
    elseif has_room(host, domain, most_pages, most_hosts) then
      call('HSET', key('depths'), url, depth)
      call('ZADD', queue(host), 1 + credit, url)
      call('HINCRBY', key('pages'), domain, 1)
      call('HINCRBY', key('counts'), 'new', 1)
      if argument > 0 then call('HSET', key('histories'), url, ARGV[argument]) end
    else
      call('SADD', key('full'), domain)
    end
  end
  wake(host)
end
