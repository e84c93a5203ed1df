"""Scoring a column's candidates from counts of draws, a vector of candidates at a time.

The counts come from the node's rows in sorted order, or from a histogram. Prefix sums turn them into each
candidate's left counts. With unit weights the score that follows is R's own, and otherwise it is approximate.
"""
from libc.math cimport INFINITY

from flarerf._core.classify.candidates cimport Candidates, add_candidates, begin_candidates, enter_all, enter_scores
from flarerf._core.classify.node cimport HALF_WORD, Search, paired
from flarerf._core.profiler cimport MANY_CLASSES, WIDE_COUNTS, count_route, prefers
from flarerf._core.stream cimport Stream
from flarerf._core.table cimport ENTRY_RANK_SHIFT
from flarerf._core.vector cimport (
    DOUBLES, LANES, MAX_LANES, add_halves, all_if_equal, all_if_less, choose, lane_numbers, lanes_before, load,
    load_as_doubles, low_bits, mask_bits, running_sum, shift_into_half, specialised, splat, splat_double,
    square_halves, store, vdouble, vectors_for, vint, where_above, where_at_least, word,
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
    int rank_shift
    word payload_mask
    int class_bits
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
    const Counts* counts, Py_ssize_t start, Items* items, bint from_histogram
) noexcept nogil:
    if from_histogram:
        items.ranks = lane_numbers() + <word>start
        items.repeats = items.classes = items.is_candidate = splat(0)
        return
    cdef vint entry = load(counts.entries + start), inside = lanes_before(counts.count - start)
    items.ranks = entry >> counts.rank_shift
    items.repeats = ((entry & counts.payload_mask) >> counts.class_bits) & inside
    items.classes = entry & low_bits(counts.class_bits)
    items.is_candidate = inside & ~all_if_equal(items.ranks, load(counts.entries + start + 1) >> counts.rank_shift)


cdef inline vint take_counters(word* counters, Items* items) noexcept nogil:
    cdef vint found = load(counters)
    store(counters, splat(0))
    items.is_candidate |= all_if_less(splat(0), found)
    return found


cdef inline specialised scan_pairs(
    Search* search, Counts counts, Stream* stream, int pairs, bint from_histogram
) noexcept nogil:
    """Two classes share each word, so that one prefix sum and one multiplication serve both."""
    cdef vint carried[MAX_COUNTED_CLASSES]
    cdef word totals[MAX_COUNTED_CLASSES]
    cdef vint own, left, left_squares, right_squares, left_draws
    cdef word* counters
    cdef Items items
    cdef Candidates candidates
    cdef Py_ssize_t i, pair
    begin_candidates(&candidates, search)
    for pair in range(pairs):
        totals[pair] = paired(search.node.counts, pair)
        carried[pair] = splat(0 if counts.before == NULL else paired(counts.before, pair))
    for i in range(vectors_for(counts.count)):
        read_items(&counts, i * LANES, &items, from_histogram)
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
        left_draws = add_halves(left_draws)
        add_candidates(&candidates, items.ranks, items.is_candidate, left_squares, right_squares, left_draws)
    enter_all(&candidates, search, counts.column, stream)


cdef inline bint counts_fit_bytes(const Search* search) noexcept nogil:
    cdef const word* counts = search.node.counts
    return LANES > 4 and search.node.class_count <= 4 and counts[0] | counts[1] | counts[2] | counts[3] < 256


cdef inline void scan_bytes(Search* search, Counts counts, Stream* stream) noexcept nogil:
    """The same for a whole node's entries, if its four counts fit the bytes of one word."""
    cdef const word* totals = search.node.counts
    cdef word even_totals = totals[0] | totals[2] << 16, odd_totals = totals[1] | totals[3] << 16
    cdef vint even, odd, carried = splat(0)
    cdef Items items
    cdef Candidates candidates
    cdef Py_ssize_t i
    begin_candidates(&candidates, search)
    for i in range(vectors_for(counts.count)):
        read_items(&counts, i * LANES, &items, False)
        even = running_sum(items.repeats << (items.classes << 3), &carried)
        odd = (even >> 8) & 0xff00ffu
        even &= 0xff00ffu
        add_candidates(
            &candidates, items.ranks, items.is_candidate, square_halves(even) + square_halves(odd),
            square_halves(even_totals - even) + square_halves(odd_totals - odd), add_halves(even + odd),
        )
    enter_all(&candidates, search, counts.column, stream)


cdef inline void scan_many_classes(Search* search, Counts counts, word* seen, Stream* stream) noexcept nogil:
    """A plain pass finds how many draws of its class precede each row. Only sums of squares need prefix sums."""
    # Per class: the node's count in the high 16 bits, and the count seen so far in the low 16.
    cdef word* by_class = <word*>search.left
    cdef word entry, own, squares = 0, class_mask = search.classes.mask, payload_mask = low_bits(search.payload_bits)
    cdef int class_bits = search.classes.bits
    cdef vint carried[3]
    cdef vint before, added, left_squares, right_squares
    cdef Items items
    cdef Candidates candidates
    cdef Py_ssize_t i
    begin_candidates(&candidates, search)
    for i in range(search.node.class_count):
        by_class[i] = search.node.counts[i] << 16
        squares += search.node.counts[i] * search.node.counts[i]
    for i in range(counts.count):
        entry = counts.entries[i]
        seen[i] = own = by_class[entry & class_mask]
        by_class[entry & class_mask] = own + ((entry & payload_mask) >> class_bits)
    carried[0], carried[1], carried[2] = splat(0), splat(squares), splat(0)
    for i in range(vectors_for(counts.count)):
        read_items(&counts, i * LANES, &items, False)
        before = load(seen + i * LANES)
        added = items.repeats * (items.repeats + 2u * (before & 0xffffu))
        left_squares = running_sum(added, carried)
        right_squares = running_sum(added - 2u * items.repeats * (before >> 16), carried + 1)
        before = running_sum(items.repeats, carried + 2)
        add_candidates(&candidates, items.ranks, items.is_candidate, left_squares, right_squares, before)
    enter_all(&candidates, search, counts.column, stream)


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
        read_items(&counts, i * LANES, &items, from_histogram)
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
                enter_scores(search, counts.column, scores, right_weights, ranks + half * DOUBLES, stream)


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
    elif not from_histogram and counts.before == NULL and counts_fit_bytes(search):
        scan_bytes(search, counts, stream)
    elif classes <= 4:
        scan_pairs(search, counts, stream, 2, from_histogram)
    else:
        scan_pairs(search, counts, stream, (classes + 1) // 2, from_histogram)


cdef inline void scan_entries(
    Search* search, Workspace* workspace, int column, const word* entries, Py_ssize_t count, const word* before
) noexcept nogil:
    """`before` may be given only for up to MAX_PAIRED_CLASSES classes."""
    cdef int rank_shift = search.payload_bits if search.node.lists == NULL else <int>ENTRY_RANK_SHIFT
    cdef Counts counts = Counts(
        column, count, entries, rank_shift, low_bits(search.payload_bits), search.classes.bits, before, NULL, 0
    )
    scan_counts(search, workspace, counts, False)


cdef inline void scan_histogram(
    Search* search, Workspace* workspace, int column, word* histogram, Py_ssize_t stride
) noexcept nogil:
    scan_counts(search, workspace, Counts(column, stride, NULL, 0, 0, 0, NULL, histogram, stride), True)
