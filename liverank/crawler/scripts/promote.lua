-- Raises waiting URLs to their ranks. given: [host, [[URL, rank], ...]]

local host, ranks = unpack(given)
for _, ranked in ipairs(ranks) do call('ZADD', queue(host), 'XX', 'GT', ranked[2], ranked[1]) end
wake(host)
