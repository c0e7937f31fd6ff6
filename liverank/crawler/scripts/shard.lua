-- Stands before each script of the frontier. KEYS[1] is the prefix of one shard's keys, and ARGV[1] is JSON.
--
--   depths        hash        every URL that was admitted: its distance from a seed
--   histories     hash        URL: what its visits showed
--   queue:HOST    sorted set  the URLs that are due, by priority
--   lease:NAME    hash        the URLs that a worker holds: their priorities
--   later         sorted set  the URLs that are not due, by the time of the next visit
--   priorities    hash        the priorities of those
--   leases        sorted set  "HOST TOKEN", by the time when it runs out
--   ready:LANE    sorted set  the hosts that may be asked now, by their best priority
--   resting       sorted set  the other hosts, by the time when they may be
--   holders       hash        host: the lease that may request from it
--   delays        hash        host: the milliseconds between its requests
--   lanes         hash        pinned host: its region
--   pages, hosts  hash        domain: how many it has had admitted
--   known, full   set         the hosts that were admitted; the domains that have met a quota
--   counts        hash        outcome: how many URLs have it
--   resend        hash        URL: a mark that its event is out of date
--   reoffer       hash        URL: a mark that its links deserve another try
--   applied       string      how many orders the shard reflects
--
-- A URL is in exactly one of its host's queue, a lease and `later`. Times are by Redis's clock, which workers share.
--
-- Redis undoes nothing after an error, so no script may fail once it has written. A full Redis refuses only a script's
-- first write. Keys are not declared, which a cluster allows since all have the prefix's hash tag. The prefix is no key,
-- so while its slot moves, a script is turned away whole.

local call, prefix, given = redis.call, KEYS[1], cjson.decode(ARGV[1])
local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function key(name) return prefix .. name end
local function queue(host) return prefix .. 'queue:' .. host end
local function ready(host) return prefix .. 'ready:' .. (call('HGET', key('lanes'), host) or '') end
local function delay(host) return tonumber(call('HGET', key('delays'), host) or 1000) end

local function host_of(url)
  local host = string.match(url, '^%a+://(%b[])') or string.match(url, '^%a+://([^/:]+)')
  return (string.gsub(host, '%.+$', ''))
end

local function wake(host)
  if call('ZSCORE', key('resting'), host) then return end
  local best = call('ZRANGE', queue(host), -1, -1, 'WITHSCORES')[2]
  if best then call('ZADD', ready(host), best, host) end
end

-- Puts a URL in the queue after `pause` milliseconds.
local function schedule(host, url, priority, pause)
  if pause == 0 then return call('ZADD', queue(host), priority, url) end
  call('ZADD', key('later'), now + pause, url)
  call('HSET', key('priorities'), url, priority)
end

local function requeue(url)
  local host = host_of(url)
  call('ZADD', queue(host), call('HGET', key('priorities'), url), url)
  call('HDEL', key('priorities'), url)
  wake(host)
end

local function rest(host, till)
  call('ZREM', ready(host), host)
  call('ZADD', key('resting'), till, host)
end

local function hold(host, lease, term)
  call('HSET', key('holders'), host, lease)
  call('ZADD', key('leases'), now + term, lease)
  -- If the holder dies, its last request is a full delay in the past by then.
  rest(host, now + term + delay(host))
end

-- Takes a URL out of a lease and returns its priority, or nil if the lease has run out.
local function take(lease, url)
  local priority = call('HGET', key('lease:' .. lease), url)
  call('HDEL', key('lease:' .. lease), url)
  return priority
end

local function close_if_done(host, lease)
  if call('EXISTS', key('lease:' .. lease)) == 0 and call('HGET', key('holders'), host) ~= lease then
    call('ZREM', key('leases'), lease)
  end
end

