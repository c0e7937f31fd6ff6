-- Notes which pages depend on each URL, and returns each URL's pointer. One step, so no change falls in between.
-- KEYS[1] is the ledger's prefix, and ARGV[1] is JSON: [[URL, [page, ...]], ...]

local pointers = {}
for place, watched in ipairs(cjson.decode(ARGV[1])) do
  local url, pages = unpack(watched)
  for first = 1, #pages, 1000 do
    redis.call('SADD', KEYS[1] .. 'watchers:' .. url, unpack(pages, first, math.min(first + 999, #pages)))
  end
  pointers[place] = redis.call('HGET', KEYS[1] .. 'pointers', url)
end
return pointers
