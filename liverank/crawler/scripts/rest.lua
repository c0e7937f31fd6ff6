-- Has the hosts of these URLs rest, unless they do already. given: [[URL, milliseconds], ...]

for _, pause in ipairs(given) do
  local host = host_of(pause[1])
  if not call('ZSCORE', key('resting'), host) then rest(host, now + pause[2]) end
end
