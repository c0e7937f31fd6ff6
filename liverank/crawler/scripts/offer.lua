-- Admits a host's new URLs while their domain has room, and raises the priority of those that wait.
-- given: [host, domain, most pages, most hosts, offers]. An offer is [URL, depth, credit, milliseconds until a new URL
-- is due, the place in ARGV of its history or 0].

local host, domain, most_pages, most_hosts, offers = unpack(given)

local function has_room()
  if tonumber(call('HGET', key('pages'), domain) or 0) >= most_pages then return false end
  if call('SISMEMBER', key('known'), host) == 1 then return true end
  if tonumber(call('HGET', key('hosts'), domain) or 0) >= most_hosts then return false end
  call('SADD', key('known'), host)
  call('HINCRBY', key('hosts'), domain, 1)
  return true
end

for _, offer in ipairs(offers) do
  local url, depth, credit, pause, argument = unpack(offer)
  local known = call('HGET', key('depths'), url)
  if known then
    local waiting = call('ZADD', queue(host), 'XX', 'INCR', credit, url)
    if depth < tonumber(known) then
      call('HSET', key('depths'), url, depth)
      -- A visit that is due may end in a 304, which offers nothing. A depth only falls, so each mark is new.
      if not waiting or call('HEXISTS', key('histories'), url) == 1 then call('HSET', key('reoffer'), url, depth) end
    end
  elseif has_room() then
    call('HSET', key('depths'), url, depth)
    schedule(host, url, 1 + credit, pause)
    call('HINCRBY', key('pages'), domain, 1)
    call('HINCRBY', key('counts'), 'new', 1)
    if argument > 0 then call('HSET', key('histories'), url, ARGV[argument]) end
  else
    call('SADD', key('full'), domain)
  end
end
wake(host)
