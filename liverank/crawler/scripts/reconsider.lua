-- Forgets the hosts' regions and the quotas that were met. Whoever leases a host next sends it where the plan has it.

call('DEL', key('full'))
for _, host in ipairs(call('HKEYS', key('lanes'))) do
  call('ZREM', ready(host), host)
  call('HDEL', key('lanes'), host)
  wake(host)
end
