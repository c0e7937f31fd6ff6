-- Clears the marks that have not been made again since they were read. given: [name, [[URL, mark], ...]]

local name, marks = unpack(given)
for _, mark in ipairs(marks) do
  if call('HGET', key(name), mark[1]) == mark[2] then call('HDEL', key(name), mark[1]) end
end
