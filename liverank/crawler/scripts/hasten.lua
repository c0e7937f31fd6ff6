-- Makes visited URLs due now. given: [URL, ...]

for _, url in ipairs(given) do
  if call('ZREM', key('later'), url) == 1 then requeue(url) end
end
