-- Takes a host, with no tasks, for one request that another host's robots.txt has led to. Returns 1 if it did.
-- given: [host, lease, term]

local host, lease, term = unpack(given)
if tonumber(call('ZSCORE', key('resting'), host) or 0) > now then
  call('SET', key('wanted:' .. host), 1, 'PX', 500)
  return 0
end
call('DEL', key('wanted:' .. host))
hold(host, lease, term)
return 1
