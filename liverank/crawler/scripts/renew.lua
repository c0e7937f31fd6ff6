-- Returns, for each lease, 1 if it had not run out. given: [term, [[host, lease, its delay], ...]]

local term, leases = unpack(given)
local kept = {}
for place, held in ipairs(leases) do
  local host, lease, pace = unpack(held)
  kept[place] = tonumber(call('ZSCORE', key('leases'), lease) or 0) > now and 1 or 0
  if kept[place] == 1 then
    call('ZADD', key('leases'), now + term, lease)
    if call('HGET', key('holders'), host) == lease then
      call('HSET', key('delays'), host, pace)
      hold(host, lease, term)
    end
  end
end
return kept
