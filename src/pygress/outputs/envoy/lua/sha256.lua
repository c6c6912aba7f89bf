-- Envoy's own dump shows route metadata, so keys are there only as digests. Its Lua offers no hash.
local band, bxor, bnot, ror, rshift, tobit = bit.band, bit.bxor, bit.bnot, bit.ror, bit.rshift, bit.tobit

-- FIPS 180-4 defines the constants as the first 32 bits of the fractions of roots of primes.
local INITIAL, ROUND = {}, {}
for number = 2, 311 do
  local divisor = 2
  while number % divisor ~= 0 do
    divisor = divisor + 1
  end
  if divisor == number then
    ROUND[#ROUND + 1] = tobit(math.floor(number ^ (1 / 3) % 1 * 2 ^ 32))
    INITIAL[#ROUND] = #ROUND <= 8 and tobit(math.floor(math.sqrt(number) % 1 * 2 ^ 32)) or nil
  end
end

local function compress(state, words)
  for i = 17, 64 do
    local x, y = words[i - 15], words[i - 2]
    local mixed = bxor(ror(x, 7), ror(x, 18), rshift(x, 3)) + bxor(ror(y, 17), ror(y, 19), rshift(y, 10))
    words[i] = tobit(words[i - 16] + words[i - 7] + mixed)
  end
  local a, b, c, d, e, f, g, h = unpack(state)
  for i = 1, 64 do
    local chosen = bxor(ror(e, 6), ror(e, 11), ror(e, 25)) + bxor(band(e, f), band(bnot(e), g))
    local first = h + chosen + ROUND[i] + words[i]
    local second = bxor(ror(a, 2), ror(a, 13), ror(a, 22)) + bxor(band(a, b), band(a, c), band(b, c))
    a, b, c, d, e, f, g, h = tobit(first + second), a, b, c, tobit(d + first), e, f, g
  end
  for i, word in ipairs({ a, b, c, d, e, f, g, h }) do
    state[i] = tobit(state[i] + word)
  end
end

-- In hexadecimal.
local function sha256(text)
  local padded, state, words = text .. "\128" .. ("\0"):rep((55 - #text) % 64 + 8), { unpack(INITIAL) }, {}
  for start = 0, #padded - 1, 64 do
    for i = 1, 16 do
      local a, b, c, d = padded:byte(start + i * 4 - 3, start + i * 4)
      words[i] = tobit(((a * 256 + b) * 256 + c) * 256 + d)
    end
    if start + 64 == #padded then
      words[16] = #text * 8
    end
    compress(state, words)
  end
  for i = 1, 8 do
    state[i] = bit.tohex(state[i])
  end
  return table.concat(state)
end
