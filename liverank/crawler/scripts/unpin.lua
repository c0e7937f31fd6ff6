-- Forgets the hosts' regions. Whoever leases a host next sends it where the plan has it.

for _, host in ipairs(call('HKEYS', key('lanes'))) do
  call('ZREM', ready(host), host)
  call('HDEL', key('lanes'), host)
  wake(host)
end
