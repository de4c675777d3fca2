-- Draws on the token buckets at KEYS, all or none.
--
-- ARGV: 'take', 'debit' or 'refund'; the time; then for each bucket the amount, and the most that
-- it can owe and still have a token. Answers {} when it is done, what each bucket owes when a take
-- is refused, and -1 if a bucket is in a newer format.
--
-- A bucket is stored as 'v1 OWED AT': how long it would take to fill up, and as of when. Every time
-- and span is seconds and nanoseconds apart, since a Lua number is exact only for 104 days of
-- nanoseconds.

local BILLION = 1e9
local ZERO = {0, 0}
local MAX_LIFETIME = 1e9

local function less(a, b)
  return a[1] < b[1] or (a[1] == b[1] and a[2] < b[2])
end

local function plus(a, b)
  local nanos = a[2] + b[2]
  if nanos >= BILLION then return {a[1] + b[1] + 1, nanos - BILLION} end
  return {a[1] + b[1], nanos}
end

-- Subtracts, but never goes below zero.
local function minus(a, b)
  if less(a, b) then return ZERO end
  local nanos = a[2] - b[2]
  if nanos < 0 then return {a[1] - b[1] - 1, nanos + BILLION} end
  return {a[1] - b[1], nanos}
end

local function span(seconds, nanos)
  return {tonumber(seconds), tonumber(nanos)}
end

local function encode(bucket)
  local owed, at = bucket.owed, bucket.at
  return string.format('v1 %.0f %.0f %.0f %.0f', owed[1], owed[2], at[1], at[2])
end

local action, now = ARGV[1], span(ARGV[2], ARGV[3])
local buckets, is_short = {}, false

for index, key in ipairs(KEYS) do
  local text = redis.call('GET', key) or ''
  if tonumber(text:match('^v(%d+) ') or 1) > 1 then return -1 end

  local bucket = {owed = ZERO, at = now}
  local owed_seconds, owed_nanos, at_seconds, at_nanos = text:match('^v1 (%d+) (%d+) (%d+) (%d+)$')
  if owed_seconds then
    local at = span(at_seconds, at_nanos)
    bucket.owed = minus(span(owed_seconds, owed_nanos), minus(now, at))
    bucket.at = less(now, at) and at or now
    bucket.was_stored = true
  end
  buckets[key] = bucket
  is_short = is_short or less(span(ARGV[4 * index + 2], ARGV[4 * index + 3]), bucket.owed)
end

if action == 'take' and is_short then
  local debts = {}
  for index, key in ipairs(KEYS) do
    local bucket = buckets[key]
    debts[index] = bucket.owed
    -- Keep the TTL, so that a bucket that once saw a clock far ahead still refills on time.
    if bucket.was_stored then redis.call('SET', key, encode(bucket), 'KEEPTTL') end
  end
  return debts
end

for index, key in ipairs(KEYS) do
  local bucket, amount = buckets[key], span(ARGV[4 * index], ARGV[4 * index + 1])
  bucket.owed = (action == 'refund' and minus or plus)(bucket.owed, amount)
  if bucket.was_stored or less(ZERO, bucket.owed) then
    -- Expire the bucket a second or two after it is full, to allow for nodes whose clocks lag.
    local lifetime = math.min(bucket.owed[1] + 2, MAX_LIFETIME)
    redis.call('SET', key, encode(bucket), 'EX', string.format('%.0f', lifetime))
  end
end
return {}
