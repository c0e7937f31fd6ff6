-- Ends a turn at a host. given: [host, lease, milliseconds to rest, its delay, its lane, URLs that were not tried]

local host, lease, pause, pace, lane, untried = unpack(given)
for _, url in ipairs(untried) do
  local priority = take(lease, url)
  if priority then call('ZADD', queue(host), priority, url) end
end
if call('HGET', key('holders'), host) == lease then
  call('HDEL', key('holders'), host)
  call('HSET', key('delays'), host, pace)
  rest(host, now + pause) -- first, since it takes the host out of the lane that it has now
  if lane == '' then call('HDEL', key('lanes'), host) else call('HSET', key('lanes'), host, lane) end
elseif pause > 0 then
  -- The lease was lost, but the host has had a request all the same.
  rest(host, math.max(now + pause, tonumber(call('ZSCORE', key('resting'), host) or 0)))
end
close_if_done(host, lease)
wake(host)
