-- Records visits, unless their lease has run out, in which case they will be made again.
-- given: for each, [host, lease, URL, old outcome, new outcome, priority, milliseconds until the next visit].
-- ARGV has the histories after it, in the same order. With 0 milliseconds, the URL goes back into the queue.

for place, visit in ipairs(given) do
  local host, lease, url, before, after, priority, pause = unpack(visit)
  if take(lease, url) then
    call('HSET', key('histories'), url, ARGV[place + 1])
    call('HINCRBY', key('counts'), before, -1)
    call('HINCRBY', key('counts'), after, 1)
    schedule(host, url, priority, pause)
    if pause == 0 then wake(host) end
    close_if_done(host, lease)
  end
end
call('HINCRBY', key('counts'), 'visits', #given)
