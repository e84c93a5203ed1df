"""The primitives of vector.h. Cython sees vectors as numbers, so C's operators act on every lane."""
from libc.stdint cimport uint8_t, uint32_t, uint64_t

ctypedef uint32_t word

cdef enum:
    # A load can stall behind a store whose address is still unknown, so a loop that counts into a table
    # reads this many items before it writes any.
    READ_AHEAD = 8
    MAX_LANES = 16
    ALL_BITS = -1

cdef extern from "vector.h" nogil:
    enum: LANES    # The 32-bit lanes of a vector: 16 with AVX-512, 8 with AVX2, and otherwise 4.
    enum: DOUBLES  # Half as many doubles fill a vector.
    ctypedef unsigned int vint
    ctypedef float vfloat
    ctypedef double vdouble
    ctypedef unsigned int vmask  # The result of comparing two vdoubles.
    ctypedef double quad         # Four doubles, on every path.
    # This is the return type of a function that is compiled afresh for each call's constant arguments.
    ctypedef void specialised "ALWAYS_INLINE void"

    # These act on 32-bit lanes. Comparisons read the lanes as signed numbers, but minimum and maximum do not.
    vint load(const void* source)
    void store(void* target, vint v)
    vint splat(word value)
    vint lane_numbers()
    word first_lane(vint v)
    vint last_lane(vint v)                     # The last lane, copied to all.
    vint swap_lanes(vint v, int flip)          # Lane i takes the value of lane i ^ flip.
    vint blend(vint a, vint b, int bit)        # b in the lanes whose number has this bit, and a elsewhere.
    vint minimum(vint a, vint b)
    vint maximum(vint a, vint b)
    vint all_if_less(vint a, vint b)           # All bits are set in the lanes where a < b.
    vint all_if_equal(vint a, vint b)
    vint choose_if_less(vint a, vint b, vint then, vint otherwise)
    vint choose_if_below(vint a, vint b, vint then, vint otherwise)  # This one compares unsigned numbers.
    vint prefix_sum(vint v)
    vint prefix_maximum(vint v)
    vint move_up(vint v, vint below, int by)   # The top lanes of `below` fill in.
    word sum_of_lanes(vint v)
    word union_of_lanes(vint v)
    word minimum_of_lanes(vint v)
    vint gather(const word* table, const word* at, size_t step)         # Lane i is table[at[i] * step].
    vint gather_bytes(const uint8_t* table, const word* at, word mask)  # Lane i is table[at[i] & mask].

    # These treat each lane as two 16-bit numbers below 2^15.
    vint halves_less(vint a, vint b)
    vint shift_into_half(vint v, vint by)      # v << by where `by` is 0 or 16; other multiples of 16 give 0.
    vint add_halves(vint v)
    vint square_halves(vint v)                 # The sum of the two squares.

    # These give or take one bit per lane.
    unsigned int lanes_above(vint a, vint b)
    unsigned int lanes_in_set(vint numbers, const word* members, int size)  # The set has 256 or 512 bits.
    void compress(word* target, vint v, unsigned int chosen)  # The chosen lanes come first; all are written.
    int count_lanes(unsigned int chosen)

    vfloat splat_float(float value)
    vfloat to_float(vint v)
    vint bits_of(vfloat v)  # Positive floats order as their bits do.
    vfloat multiply_add(vfloat a, vfloat b, vfloat c)  # It is fused on some paths, so it serves only approximations.

    vdouble load_doubles(const double* source)
    void store_doubles(double* target, vdouble v)
    vdouble splat_double(double value)
    vdouble load_as_doubles(const word* source)
    vdouble half_as_doubles(vint v, int half)                    # The lower or upper half of the lanes.
    vdouble load_field(const word* source, int shift, int mask)  # Of each word, (word >> shift) & mask.
    vdouble look_up(const double* table, int size, const word* at, int mask)  # It may read 32 items of the table.
    vdouble move_doubles_up(vdouble v, vdouble below, int by)    # The top lanes of `below` fill in.
    double last_double(vdouble v)
    vdouble spread_last(vdouble v)  # The last lane, copied to all.
    void compress_doubles(double* target, vdouble v, unsigned int chosen)
    vdouble magnitude(vdouble v)
    vdouble larger(vdouble a, vdouble b)
    vdouble smaller(vdouble a, vdouble b)
    vmask where_above(vdouble a, vdouble b)
    vmask where_at_least(vdouble a, vdouble b)
    vmask where_equal(vdouble a, vdouble b)
    vmask where_before(int count)  # The first `count` lanes.
    vdouble choose(vmask where, vdouble a, vdouble otherwise)
    vdouble add_where(vmask where, vdouble a, vdouble added)
    unsigned int mask_bits(vmask where)

    quad load_quad(const double* source)
    void store_quad(double* target, quad v)
    quad one_hot(int place)
    quad sum_each(quad a, quad b, quad c, quad d)  # The four sums, each taken as (0 + 1) + (2 + 3).

    int widest_path()
    void poison(const void* start, size_t bytes)  # AddressSanitizer, if it is on, reports any use of these bytes.
    int count_bits "__builtin_popcountll"(uint64_t bits)
    int lowest_bit "__builtin_ctzll"(uint64_t bits)
    int leading_zeros "__builtin_clzll"(uint64_t bits)
    void prefetch(const void* address)


cdef inline int bit_length(uint64_t value) noexcept nogil:
    return 63 - leading_zeros(2 * value + 1)


cdef inline word low_bits(int count) noexcept nogil:
    return <word>((<uint64_t>1 << count) - 1)


cdef inline Py_ssize_t vectors_for(Py_ssize_t count) noexcept nogil:
    return <size_t>(count + LANES - 1) // LANES


cdef inline Py_ssize_t double_vectors_for(Py_ssize_t count) noexcept nogil:
    return <size_t>(count + DOUBLES - 1) // DOUBLES


cdef inline vint lanes_before(Py_ssize_t count) noexcept nogil:
    """All bits are set in the first `count` lanes."""
    return all_if_less(lane_numbers(), splat(count))


cdef inline vint running_sum(vint values, vint* carried) noexcept nogil:
    """A prefix sum that goes on from one vector to the next through `carried`."""
    cdef vint own = prefix_sum(values), total = own + carried[0]
    carried[0] += last_lane(own)
    return total


cdef inline vdouble running_total(vdouble v, vdouble* carried) noexcept nogil:
    """The same for doubles. They are not added in order, so this serves only approximate scores."""
    cdef vdouble zero = splat_double(0), total
    v += move_doubles_up(v, zero, 1)
    if DOUBLES > 2:
        v += move_doubles_up(v, zero, 2)
    if DOUBLES > 4:
        v += move_doubles_up(v, zero, 4)
    total = v + carried[0]
    carried[0] += spread_last(v)
    return total


cdef inline vdouble running_maximum(vdouble v, vdouble start) noexcept nogil:
    """Each lane gets the largest of `start`, itself and the lanes before it."""
    v = larger(v, move_doubles_up(v, start, 1))
    if DOUBLES > 2:
        v = larger(v, move_doubles_up(v, start, 2))
    if DOUBLES > 4:
        v = larger(v, move_doubles_up(v, start, 4))
    return larger(v, start)
