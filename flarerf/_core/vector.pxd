"""The primitives of vector.h. Cython sees vectors as numbers, so C's operators act on every lane."""
from libc.stdint cimport uint32_t, uint64_t

ctypedef uint32_t word

# Loads can stall behind a store whose address is still unknown. So a loop that counts reads this many items first.
cdef enum:
    AHEAD = 8

cdef extern from "vector.h" nogil:
    enum: LANES
    ctypedef unsigned int vint
    ctypedef float vfloat
    ctypedef double quad
    # The return type of a function that is compiled afresh for each call's constant arguments.
    ctypedef void specialised "ALWAYS_INLINE void"

    vint load(const void* source)
    void store(void* target, vint v)
    vint splat(word value)
    vfloat splat_float(float value)
    vfloat to_float(vint v)
    vint bits_of(vfloat v)
    vfloat from_bits(vint v)
    vint all_if_less(vint a, vint b)
    vint halves_less(vint a, vint b)  # all_if_less on the 16-bit halves of the lanes
    vint all_if_equal(vint a, vint b)
    vint lane_numbers()
    vint last_lane(vint v)
    vint swap_lanes(vint v, int flip)
    vint move_up(vint v, vint below, int by)
    vint blend(vint a, vint b, int bit)
    vint minimum(vint a, vint b)
    vint maximum(vint a, vint b)
    vint shift_or_zero(vint v, vint by, int step)  # `by` is a multiple of `step`
    vfloat multiply_add(vfloat a, vfloat b, vfloat c)
    vint add_halves(vint v)  # of lanes that each hold two numbers below 2^15
    vint square_halves(vint v, int bits)  # the sum of their squares, given a bound on their length
    vint prefix_sum(vint v)
    vint prefix_maximum(vint v)
    unsigned int lanes_above(vint a, vint b)
    vint gather(const word* table, vint at)
    unsigned int lanes_in_set(vint numbers, const word* members, int size)
    void compress(word* target, vint v, unsigned int chosen)
    int count_lanes(unsigned int chosen)
    quad load_quad(const double* source)
    void store_quad(double* target, quad v)
    quad sum_each(quad a, quad b, quad c, quad d)
    int widest_path()

    int count_bits "__builtin_popcountll"(uint64_t bits)
    int lowest_bit "__builtin_ctzll"(uint64_t bits)
    int leading_zeros "__builtin_clzll"(uint64_t bits)
    void prefetch "__builtin_prefetch"(const void* address)


cdef inline int bit_length(uint64_t value) noexcept nogil:
    return 63 - leading_zeros(2 * value + 1)


cdef inline word low_bits(int count) noexcept nogil:
    return <word>((<uint64_t>1 << count) - 1)


cdef inline Py_ssize_t vectors_for(Py_ssize_t count) noexcept nogil:
    return <size_t>(count + LANES - 1) // LANES
