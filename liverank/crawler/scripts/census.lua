-- Returns [orders applied, URLs, visited and not due, leased, marked, some full domains, counts].

local leased = 0
for _, lease in ipairs(call('ZRANGE', key('leases'), 0, -1)) do
  leased = leased + call('HLEN', key('lease:' .. lease))
end
return {
  tonumber(call('GET', key('applied')) or 0),
  call('HLEN', key('depths')),
  call('ZCARD', key('later')),
  leased,
  call('HLEN', key('resend')) + call('HLEN', key('reoffer')),
  call('SRANDMEMBER', key('full'), 10),
  call('HGETALL', key('counts')),
}
