-- Takes a host, with no tasks, for one request that another host's robots.txt has led to.
-- Returns its delay, or nil if it is not free. given: [host, lease, term]

local host, lease, term = unpack(given)
if tonumber(call('ZSCORE', key('resting'), host) or 0) > now then
  call('SET', key('wanted:' .. host), 1, 'PX', 500)
  return nil
end
call('DEL', key('wanted:' .. host))
hold(host, lease, term)
return delay(host)
