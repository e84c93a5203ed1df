"""Scoring a column's candidates from counts of draws, a vector of candidates at a time.

The counts come from the node's rows in sorted order, or from a histogram. Prefix sums turn them into each
candidate's left counts. With unit weights the score that follows is R's own, and otherwise it is approximate.
"""
from libc.math cimport INFINITY

from flarerf._core.bounds cimport prefilter_threshold
from flarerf._core.classify.candidates cimport enter_candidates
from flarerf._core.classify.node cimport HALF_WORD, Search, paired
from flarerf._core.profiler cimport MANY_CLASSES, WIDE_COUNTS, count_route, prefers
from flarerf._core.stream cimport Stream
from flarerf._core.vector cimport (
    DOUBLES, LANES, MAX_LANES, add_halves, all_if_equal, all_if_less, choose, floats_at_least, lane_numbers,
    lanes_above, lanes_before, load, load_as_doubles, low_bits, lowest_bit, mask_bits, multiply_add, running_sum,
    shift_into_half, specialised, splat, splat_double, splat_float, square_halves, store, to_float, vdouble,
    vectors_for, vfloat, vint, where_above, where_at_least, word,
)
from flarerf._core.workspace cimport Workspace

cdef enum:
    MAX_COUNTED_CLASSES = 64  # Each class, or pair of them, has a prefix sum of its own.
    MAX_PAIRED_CLASSES = 8    # Sorted rows with more classes are quicker to count one row at a time.

cdef struct Counts:
    int column
    Py_ssize_t count     # The entries or bins. A candidate can follow each.
    # Each entry is a rank above a payload. One more must follow the last. It is NULL for a histogram.
    const word* entries
    const word* before   # Per class, the draws that come before the first entry, or NULL for none.
    word* histogram      # Per class, `stride` counters. Reading them leaves them zero.
    Py_ssize_t stride

# One vector of entries or bins.
cdef struct Items:
    vint ranks
    vint repeats
    vint classes
    vint is_candidate


cdef inline bint has_narrow_counts(const Search* search) noexcept nogil:
    """Whether the counts stand for the weights, and two of them fit a word."""
    return search.draws < HALF_WORD and (search.unit or search.classes.near_unit)


cdef inline specialised read_items(
    const Search* search, Counts counts, Py_ssize_t start, Items* items, bint from_histogram
) noexcept nogil:
    if from_histogram:
        items.ranks = lane_numbers() + <word>start
        items.repeats = items.classes = items.is_candidate = splat(0)
        return
    cdef vint entry = load(counts.entries + start), inside = lanes_before(counts.count - start)
    items.ranks = entry >> search.payload_bits
    items.repeats = ((entry & low_bits(search.payload_bits)) >> search.classes.bits) & inside
    items.classes = entry & search.classes.mask
    items.is_candidate = inside & ~all_if_equal(items.ranks, load(counts.entries + start + 1) >> search.payload_bits)


cdef inline vint take_counters(word* counters, Items* items) noexcept nogil:
    cdef vint found = load(counters)
    store(counters, splat(0))
    items.is_candidate |= all_if_less(splat(0), found)
    return found


cdef inline specialised enter_sums(
    Search* search, int column, const Items* items, vint left_squares, vint right_squares, vint left_draws,
    Stream* stream,
) noexcept nogil:
    """A prefilter without divisions passes over the candidates that are surely below the best."""
    cdef double to_reach = max(search.argmax.best - search.best.error - search.error_scale, 0.0)
    cdef vint valid = items.is_candidate & all_if_less(left_draws, splat(search.draws))
    cdef vfloat left = to_float(left_draws), right = to_float(search.draws - left_draws)
    cdef unsigned int lanes = lanes_above(splat(0), valid) & floats_at_least(
        multiply_add(to_float(left_squares), right, to_float(right_squares) * left),
        left * right * splat_float(prefilter_threshold(to_reach)),
    )
    cdef word sums[4][MAX_LANES]
    cdef vdouble left_weights, right_weights, scores
    cdef int first
    if lanes == 0:
        return
    store(sums[0], left_squares)
    store(sums[1], right_squares)
    store(sums[2], left_draws & valid)
    store(sums[3], items.ranks)
    while lanes:
        first = lowest_bit(lanes) & DOUBLES
        lanes &= ~low_bits(first + DOUBLES)
        left_weights = load_as_doubles(sums[2] + first)
        right_weights = splat_double(<int>search.draws) - left_weights
        scores = load_as_doubles(sums[0] + first) / left_weights + load_as_doubles(sums[1] + first) / right_weights
        scores = choose(where_above(left_weights, splat_double(0)), scores, splat_double(-INFINITY))
        enter_candidates(search, column, scores, right_weights, sums[3] + first, stream)


cdef inline specialised scan_pairs(
    Search* search, Counts counts, Stream* stream, int pairs, bint from_histogram
) noexcept nogil:
    """Two classes share each word, so that one prefix sum and one multiplication serve both."""
    cdef vint carried[MAX_COUNTED_CLASSES]
    cdef word totals[MAX_COUNTED_CLASSES]
    cdef vint own, left, left_squares, right_squares, left_draws
    cdef word* counters
    cdef Items items
    cdef Py_ssize_t i, pair
    for pair in range(pairs):
        totals[pair] = paired(search.node.counts, pair)
        carried[pair] = splat(0 if counts.before == NULL else paired(counts.before, pair))
    for i in range(vectors_for(counts.count)):
        read_items(search, counts, i * LANES, &items, from_histogram)
        left_squares = right_squares = left_draws = splat(0)
        for pair in range(pairs):
            if from_histogram:
                counters = counts.histogram + 2 * pair * counts.stride + i * LANES
                own = take_counters(counters, &items)
                own |= take_counters(counters + counts.stride, &items) << 16
            else:
                own = shift_into_half(items.repeats, (items.classes << 4) - <word>(32 * pair))
            left = running_sum(own, carried + pair)
            left_squares += square_halves(left)
            right_squares += square_halves(totals[pair] - left)
            left_draws += left
        enter_sums(search, counts.column, &items, left_squares, right_squares, add_halves(left_draws), stream)


cdef inline void scan_many_classes(Search* search, Counts counts, word* seen, Stream* stream) noexcept nogil:
    """A plain pass finds how many draws of its class precede each row. Only sums of squares need prefix sums."""
    # Per class: the node's count in the high 16 bits, and the count seen so far in the low 16.
    cdef word* by_class = <word*>search.left
    cdef word entry, own, squares = 0, class_mask = search.classes.mask, payload_mask = low_bits(search.payload_bits)
    cdef int class_bits = search.classes.bits
    cdef vint carried[3]
    cdef vint before, added, left_squares, right_squares
    cdef Items items
    cdef Py_ssize_t i
    for i in range(search.node.class_count):
        by_class[i] = search.node.counts[i] << 16
        squares += search.node.counts[i] * search.node.counts[i]
    for i in range(counts.count):
        entry = counts.entries[i]
        seen[i] = own = by_class[entry & class_mask]
        by_class[entry & class_mask] = own + ((entry & payload_mask) >> class_bits)
    carried[0], carried[1], carried[2] = splat(0), splat(squares), splat(0)
    for i in range(vectors_for(counts.count)):
        read_items(search, counts, i * LANES, &items, False)
        before = load(seen + i * LANES)
        added = items.repeats * (items.repeats + 2u * (before & 0xffffu))
        left_squares = running_sum(added, carried)
        right_squares = running_sum(added - 2u * items.repeats * (before >> 16), carried + 1)
        enter_sums(
            search, counts.column, &items, left_squares, right_squares, running_sum(items.repeats, carried + 2), stream
        )


cdef inline specialised scan_wide(Search* search, Counts counts, Stream* stream, bint from_histogram) noexcept nogil:
    """Each class has a word to itself, and its count is weighted and squared in doubles."""
    cdef vint carried[MAX_COUNTED_CLASSES]
    cdef word lefts[MAX_COUNTED_CLASSES][MAX_LANES]
    cdef word valid[MAX_LANES]
    cdef word ranks[MAX_LANES]
    cdef vint own, left_draws
    cdef vdouble left, right, left_squares, right_squares, left_weights, right_weights, scores
    cdef double weight, error = search.error_scale / search.classes.lightest
    cdef Items items
    cdef Py_ssize_t i, k, half
    for k in range(search.node.class_count):
        carried[k] = splat(0 if counts.before == NULL else counts.before[k])
    for i in range(vectors_for(counts.count)):
        read_items(search, counts, i * LANES, &items, from_histogram)
        left_draws = splat(0)
        for k in range(search.node.class_count):
            if from_histogram:
                own = take_counters(counts.histogram + k * counts.stride + i * LANES, &items)
            else:
                own = items.repeats & all_if_equal(items.classes, splat(k))
            own = running_sum(own, carried + k)
            store(lefts[k], own)
            left_draws += own
        store(valid, items.is_candidate & all_if_less(left_draws, splat(search.draws)) & 1u)
        store(ranks, items.ranks)
        for half in range(2):
            left_squares = right_squares = left_weights = right_weights = splat_double(0)
            for k in range(search.node.class_count):
                weight = 1 if search.classes.near_unit else search.weights[k]
                left = load_as_doubles(lefts[k] + half * DOUBLES)
                right = (splat_double(<int>search.node.counts[k]) - left) * weight
                left *= weight
                left_squares += left * left
                right_squares += right * right
                left_weights += left
                right_weights += right
            scores = choose(
                where_above(load_as_doubles(valid + half * DOUBLES), splat_double(0)),
                left_squares / left_weights + right_squares / right_weights, splat_double(-INFINITY),
            )
            if mask_bits(where_at_least(scores, splat_double(search.argmax.best - search.best.error - error))):
                enter_candidates(search, counts.column, scores, right_weights, ranks + half * DOUBLES, stream)


cdef inline specialised scan_counts(
    Search* search, Workspace* workspace, Counts counts, bint from_histogram
) noexcept nogil:
    cdef int classes = search.node.class_count
    cdef Stream* stream = &workspace.stream
    cdef bint wide_is_forced = classes <= MAX_COUNTED_CLASSES and prefers(&workspace.profiler, WIDE_COUNTS, False)
    if wide_is_forced or not has_narrow_counts(search):
        count_route(&workspace.profiler, WIDE_COUNTS)
        scan_wide(search, counts, stream, from_histogram)
    elif not from_histogram and (classes > MAX_PAIRED_CLASSES or prefers(&workspace.profiler, MANY_CLASSES, False)):
        count_route(&workspace.profiler, MANY_CLASSES)
        scan_many_classes(search, counts, workspace.space.keys, stream)
    elif classes <= 2:
        scan_pairs(search, counts, stream, 1, from_histogram)
    elif classes <= 4:
        scan_pairs(search, counts, stream, 2, from_histogram)
    else:
        scan_pairs(search, counts, stream, (classes + 1) // 2, from_histogram)


cdef inline void scan_entries(
    Search* search, Workspace* workspace, int column, const word* entries, Py_ssize_t count, const word* before
) noexcept nogil:
    """`before` may be given only for up to MAX_PAIRED_CLASSES classes."""
    scan_counts(search, workspace, Counts(column, count, entries, before, NULL, 0), False)


cdef inline void scan_histogram(
    Search* search, Workspace* workspace, int column, word* histogram, Py_ssize_t stride
) noexcept nogil:
    scan_counts(search, workspace, Counts(column, stride, NULL, NULL, histogram, stride), True)
