-- Returns a URL's [depth, history, priority in the queue, next visit, priority then, priority in a lease].
-- given: [host, URL]

local host, url = unpack(given)
local leased = false
for _, lease in ipairs(call('ZRANGE', key('leases'), 0, -1)) do
  leased = leased or call('HGET', key('lease:' .. lease), url)
end
return {
  call('HGET', key('depths'), url),
  call('HGET', key('histories'), url),
  call('ZSCORE', queue(host), url),
  call('ZSCORE', key('later'), url),
  call('HGET', key('priorities'), url),
  leased,
}
