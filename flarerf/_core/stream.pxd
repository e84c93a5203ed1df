"""R's random stream: MT19937 with R's seeding, and the ways R turns its outputs into numbers."""
from libc.stdint cimport int64_t, uint32_t, uint64_t

from flarerf._core.vector cimport LANES, bit_length, lanes_above, load, splat, vectors_for

cdef enum:
    STATE_WORDS = 624
    TWIST_OFFSET = 397

# A draw whose value does not matter only advances `position`, so it may run past the state;
# the generator catches up at the next draw that is read.
cdef struct Stream:
    int64_t position
    int64_t twists         # How often the state was regenerated. With `position`, it counts the draws.
    bint old_version       # Whether draws settle ties by the rules of randomForest 4.6-12.
    uint32_t state[624]
    uint32_t outputs[624]  # The state after tempering, which is what draws read.


cdef inline void set_seed(Stream* stream, uint32_t seed) noexcept nogil:
    cdef int i
    for i in range(-51, STATE_WORDS):
        seed = 69069u * seed + 1u
        if i >= 0:
            stream.state[i] = seed
    stream.position = STATE_WORDS


cdef inline uint32_t twisted(uint32_t own, uint32_t following, uint32_t far) noexcept nogil:
    cdef uint32_t joined = (own & 0x80000000u) | (following & 0x7fffffffu)
    return far ^ (joined >> 1) ^ ((0u - (joined & 1u)) & 0x9908b0dfu)


cdef inline void temper(Stream* stream) noexcept nogil:
    cdef uint32_t y
    cdef Py_ssize_t i
    for i in range(STATE_WORDS):
        y = stream.state[i]
        y ^= y >> 11
        y ^= (y << 7) & 0x9d2c5680u
        y ^= (y << 15) & 0xefc60000u
        stream.outputs[i] = y ^ (y >> 18)


cdef inline void catch_up(Stream* stream, int64_t last_position) noexcept nogil:
    """Regenerate the state until the position is at most `last_position`."""
    cdef uint32_t* state = stream.state
    cdef Py_ssize_t i
    while stream.position > last_position:
        for i in range(STATE_WORDS - TWIST_OFFSET):
            state[i] = twisted(state[i], state[i + 1], state[i + TWIST_OFFSET])
        for i in range(STATE_WORDS - TWIST_OFFSET, STATE_WORDS - 1):
            state[i] = twisted(state[i], state[i + 1], state[i + TWIST_OFFSET - STATE_WORDS])
        state[STATE_WORDS - 1] = twisted(state[STATE_WORDS - 1], state[0], state[TWIST_OFFSET - 1])
        stream.position -= STATE_WORDS
        stream.twists += 1
    temper(stream)


cdef inline void skip(Stream* stream, int64_t draws) noexcept nogil:
    stream.position += draws


cdef inline int64_t draws_used(const Stream* stream) noexcept nogil:
    return stream.twists * STATE_WORDS + stream.position


cdef inline uint32_t next_output(Stream* stream) noexcept nogil:
    if stream.position >= STATE_WORDS:
        catch_up(stream, STATE_WORDS - 1)
    stream.position += 1
    return stream.outputs[stream.position - 1]


cdef inline uint64_t next_high_bits(Stream* stream, int count) noexcept nogil:
    """Use up to 63 draws, and give a bit for each that is above one half."""
    cdef uint64_t bits = 0
    cdef int i
    if stream.position + vectors_for(count) * LANES > STATE_WORDS:
        for i in range(count):
            bits |= <uint64_t>(next_output(stream) > 0x80000000u) << i
        return bits
    for i in range(vectors_for(count)):
        bits |= <uint64_t>lanes_above(load(stream.outputs + stream.position + i * LANES) ^ 0x80000000u, splat(0)) << (
            i * LANES
        )
    skip(stream, count)
    return bits & ((<uint64_t>1 << count) - 1)


cdef inline double uniform(Stream* stream) noexcept nogil:
    cdef uint32_t output = next_output(stream)
    return output * (1.0 / 4294967296.0) if output else 0.5 * 2.328306437080797e-10


cdef inline Py_ssize_t pick(Stream* stream, Py_ssize_t count) noexcept nogil:
    """floor(count * u). Up to 21 bits the double product is exact, so integers give the same."""
    if count <= 1 << 21:
        return (<uint64_t>count * next_output(stream)) >> 32
    return <Py_ssize_t>(count * uniform(stream))


cdef inline int64_t index_by_rejection(Stream* stream, int64_t count) noexcept nogil:
    """A number below `count`, as sample() draws it since R 3.6."""
    cdef int bits = bit_length(count - 1)
    cdef uint64_t value
    while True:
        value = 0
        for _ in range(bits // 16 + 1):
            value = (value << 16) | (next_output(stream) >> 16)
        value &= (<uint64_t>1 << bits) - 1
        if value < <uint64_t>count:
            return value


cdef inline void read_state(Stream* stream, const uint32_t* saved) noexcept nogil:
    """`saved` is .Random.seed without its first number: the position, then the state."""
    cdef int i
    stream.position = saved[0]
    stream.twists = 0
    for i in range(STATE_WORDS):
        stream.state[i] = saved[i + 1]
    temper(stream)


cdef inline void write_state(Stream* stream, uint32_t* saved) noexcept nogil:
    cdef int i
    catch_up(stream, STATE_WORDS)
    saved[0] = stream.position
    for i in range(STATE_WORDS):
        saved[i + 1] = stream.state[i]
