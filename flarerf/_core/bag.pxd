"""Drawing each tree's rows and each node's columns."""
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from flarerf._core.memory cimport allocate, doubles_of, int32s_of, int64s_of
from flarerf._core.profiler cimport Profiler, note_work
from flarerf._core.stream cimport Stream, pick, uniform
from flarerf._core.vector cimport (
    LANES, compress, count_lanes, lane_numbers, lanes_above, load, low_bits, splat, vectors_for, word,
)

# Without strata there is one stratum, which holds every row.
cdef struct Sampler:
    Py_ssize_t row_count
    Py_ssize_t strata
    const int32_t* members       # The rows, stratum after stratum.
    const int64_t* starts        # Where each stratum begins in `members`, and where the last ends.
    const int64_t* sizes         # The draws from each stratum.
    bint replace
    bint stratified
    const double* given_weights  # Each member's case weight, or NULL if there are none.
    double* weights              # The same, as R's repeated rescaling of the strata leaves them.
    double* shares               # Scratch space for a weighted bag.
    word* pool                   # Scratch space for a bag without replacement.
    word* drawn                  # The bag in the order of its draws, repeats included.
    Py_ssize_t drawn_count

# The columns that a node has not drawn yet.
cdef struct ColumnPool:
    int32_t* columns  # Between nodes, these are 0 to count - 1 in order.
    int32_t* slots    # The slots that this node has changed, which `refill` restores.
    int count
    int taken


cdef inline int make_sampler(Sampler* sampler, object plan, list arena) except -1:
    sampler.row_count = len(plan.x)
    sampler.strata = len(plan.bag_sizes)
    sampler.members = int32s_of(plan.stratum_rows, sampler.row_count)
    sampler.starts = int64s_of(plan.stratum_starts, sampler.strata + 1)
    sampler.sizes = int64s_of(plan.bag_sizes, sampler.strata)
    sampler.replace = plan.replace
    sampler.stratified = plan.stratified
    sampler.given_weights = doubles_of(plan.case_weights, sampler.row_count)
    sampler.weights = <double*>allocate(arena, sampler.row_count, sizeof(double))
    sampler.shares = <double*>allocate(arena, sampler.row_count, sizeof(double))
    sampler.pool = <word*>allocate(arena, sampler.row_count, sizeof(word))
    sampler.drawn_count = plan.bag_sizes.sum()
    sampler.drawn = <word*>allocate(arena, sampler.drawn_count, sizeof(word))
    reset_weights(sampler)
    return 0


cdef inline void reset_weights(Sampler* sampler) noexcept nogil:
    if sampler.given_weights != NULL:
        memcpy(sampler.weights, sampler.given_weights, sampler.row_count * sizeof(double))


cdef inline void draw_evenly(
    Sampler* sampler, Py_ssize_t count, word* slots, Py_ssize_t size, Stream* stream
) noexcept nogil:
    cdef Py_ssize_t i, slot
    if sampler.replace:
        for i in range(size):
            slots[i] = pick(stream, count)
        return
    for i in range(count):
        sampler.pool[i] = i
    for i in range(size):
        slot = pick(stream, count - i)
        slots[i] = sampler.pool[slot]
        sampler.pool[slot] = sampler.pool[count - i - 1]


cdef inline void draw_weighted(
    const double* weights, double* ends, Py_ssize_t count, word* slots, Py_ssize_t size, Stream* stream
) noexcept nogil:
    cdef Py_ssize_t i, slot, span, half
    cdef double total = 0, u
    for i in range(count):
        total += weights[i]
        ends[i] = total
    for i in range(size):
        u = uniform(stream)
        slot = 0
        span = count
        while span > 1:
            half = span // 2
            slot += half * (ends[slot + half - 1] <= u)
            span -= half
        slots[i] = slot


cdef inline int draw_weighted_without_replacement(
    double* shares, Py_ssize_t count, word* slots, Py_ssize_t size, Stream* stream, Profiler* profiler
) except -1 nogil:
    """R rescales every share after each draw, and its rounding decides later draws: so this is quadratic."""
    cdef Py_ssize_t i, j, slot
    cdef double total, u, rest
    for i in range(size):
        u = uniform(stream)
        slot = 0
        total = shares[0]
        while slot < count - 1 and not u < total:
            slot += 1
            total += shares[slot]
        slots[i] = slot
        rest = 1 - shares[slot]
        shares[slot] = 0
        for j in range(count):
            shares[j] /= rest
        note_work(profiler, count)
    return 0


cdef inline int draw_bag(Sampler* sampler, int32_t* counts, Stream* stream, Profiler* profiler) except -1 nogil:
    """Fill `sampler.drawn`, and `counts` with the times each row was drawn."""
    cdef word* drawn = sampler.drawn
    cdef Py_ssize_t stratum, i, start, count, size
    cdef double* weights
    cdef double total
    memset(counts, 0, sampler.row_count * sizeof(int32_t))
    for stratum in range(sampler.strata):
        start = sampler.starts[stratum]
        count = sampler.starts[stratum + 1] - start
        size = sampler.sizes[stratum]
        if sampler.given_weights == NULL:
            draw_evenly(sampler, count, drawn, size, stream)
        else:
            weights = sampler.weights + start
            if sampler.stratified:
                total = 0
                for i in range(count):
                    total += weights[i]
                for i in range(count):
                    weights[i] /= total
            if sampler.replace:
                draw_weighted(weights, sampler.shares, count, drawn, size, stream)
            else:
                memcpy(sampler.shares, weights, count * sizeof(double))
                draw_weighted_without_replacement(sampler.shares, count, drawn, size, stream, profiler)
        if sampler.stratified:
            for i in range(size):
                drawn[i] = sampler.members[start + drawn[i]]
        for i in range(size):
            counts[drawn[i]] += 1
        drawn += size
    return note_work(profiler, sampler.row_count + sampler.drawn_count)


cdef inline Py_ssize_t list_out_of_bag(const int32_t* counts, Py_ssize_t rows, word* out_of_bag) noexcept nogil:
    """Returns how many there are. Both arrays need a vector of room past their end."""
    cdef Py_ssize_t i, count = 0
    cdef unsigned int lanes
    for i in range(vectors_for(rows)):
        lanes = lanes_above(splat(1), load(counts + i * LANES)) & low_bits(min(rows - i * LANES, 32))
        compress(out_of_bag + count, lane_numbers() + <word>(i * LANES), lanes)
        count += count_lanes(lanes)
    return count


cdef inline int make_column_pool(ColumnPool* pool, int count, list arena) except -1:
    cdef int c
    pool.columns = <int32_t*>allocate(arena, count, sizeof(int32_t))
    pool.slots = <int32_t*>allocate(arena, count, sizeof(int32_t))
    pool.count = count
    pool.taken = 0
    for c in range(count):
        pool.columns[c] = c
    return 0


cdef inline int draw_column(ColumnPool* pool, Stream* stream) noexcept nogil:
    cdef int remaining = pool.count - pool.taken
    cdef Py_ssize_t slot = pick(stream, remaining)
    cdef int column = pool.columns[slot]
    pool.columns[slot] = pool.columns[remaining - 1]
    pool.slots[pool.taken] = slot
    pool.taken += 1
    return column


cdef inline void refill(ColumnPool* pool) noexcept nogil:
    cdef int i
    for i in range(pool.taken):
        pool.columns[pool.slots[i]] = pool.slots[i]
    pool.taken = 0
