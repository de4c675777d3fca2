-- Stores the entry ARGV[1] for ARGV[2] milliseconds, unless the one at KEYS[1] has a higher rank.
-- Answers 1 if it did, 0 if not, and -1 if the old entry is in a newer format.
-- A malformed entry is replaced.

local new = ARGV[1]
local old = redis.call('GETRANGE', KEYS[1], 0, 10)

if #old >= 3 and old:sub(1, 2) == 'hw' and old:byte(3) > new:byte(3) then
  return -1
end

if #old == 11 and old:sub(1, 3) == new:sub(1, 3) then
  -- Byte by byte: a Lua number holds only 53 bits, and strings compare by the server's locale.
  for at = 4, 11 do
    if old:byte(at) > new:byte(at) then return 0 end
    if old:byte(at) < new:byte(at) then break end
  end
end

redis.call('SET', KEYS[1], new, 'PX', ARGV[2])
return 1
