"""The search of an unordered factor: which of its levels go left. Only a higher score wins, with no draw."""
from libc.stdint cimport uint64_t
from libc.string cimport memset

from flarerf._core.classify.entries cimport row_shift
from flarerf._core.classify.scan cimport Run, Search, Sides, score_leader, score_of, sides_of
from flarerf._core.quicksort cimport Pair, r_order, rank_few
from flarerf._core.stream cimport Stream, uniform
from flarerf._core.table cimport MAX_LEVELS, Column
from flarerf._core.vector cimport count_bits, leading_zeros, lowest_bit, word

cdef enum:
    MAX_ENUMERATED_LEVELS = 10
    RANDOM_SETS = 512

cdef struct LevelSums:
    double* by_level  # MAX_LEVELS x classes
    double* by_set    # RANDOM_SETS x classes: the left totals of the sets enumerated so far
    int levels
    uint64_t present


cdef inline void offer(Search* search, int column, double score, uint64_t left_levels) noexcept nogil:
    if score > search.contest.best:
        search.contest.best = score
        search.leader = Run(column, NULL, 0, NULL)
        search.value = left_levels


cdef inline void offer_set(Search* search, int column, const double* left, uint64_t left_levels) noexcept nogil:
    cdef Sides sides = sides_of(left, search.totals, search.entries.classes.count)
    sides.right_weight = search.weight - sides.left_weight
    if sides.left_weight > 1e-8 and sides.right_weight > 1e-5:
        offer(search, column, score_of(sides), left_levels)


cdef inline void try_every_set(Search* search, int column, const LevelSums* sums) noexcept nogil:
    """A set with an absent level scores as the earlier set without it, so only sets of present ones are tried."""
    cdef int k, top, classes = search.entries.classes.count
    cdef uint64_t choices = sums.present & ((<uint64_t>1 << (sums.levels - 1)) - 1), chosen = 0
    cdef double* left
    cdef const double* without_top
    while chosen != choices:
        chosen = (chosen - choices) & choices
        top = 63 - leading_zeros(chosen)
        left = sums.by_set + chosen * classes
        without_top = sums.by_set + (chosen ^ (<uint64_t>1 << top)) * classes
        for k in range(classes):
            left[k] = without_top[k] + sums.by_level[top * classes + k]
        offer_set(search, column, left, chosen)


cdef inline void try_random_sets(
    Search* search, int column, const LevelSums* sums, Stream* stream
) noexcept nogil:
    cdef int k, level, classes = search.entries.classes.count
    cdef uint64_t chosen, remaining
    cdef double* left = search.left
    for _ in range(RANDOM_SETS):
        chosen = 0
        for level in range(sums.levels):
            chosen |= <uint64_t>(uniform(stream) > 0.5) << level
        memset(left, 0, classes * sizeof(double))
        remaining = chosen & sums.present
        while remaining:
            level = lowest_bit(remaining)
            for k in range(classes):
                left[k] += sums.by_level[level * classes + k]
            remaining &= remaining - 1
        offer_set(search, column, left, chosen)


cdef inline void try_levels_by_share(Search* search, int column, const LevelSums* sums) noexcept nogil:
    cdef double shares[MAX_LEVELS]
    cdef word ranks[MAX_LEVELS]
    cdef word order[MAX_LEVELS]
    cdef Pair pairs[MAX_LEVELS]
    cdef double left[2]
    cdef double right[2]
    cdef const double* own
    cdef Sides sides = Sides(0, 0, 0, search.weight)
    cdef double middle = 0, best = search.contest.best
    cdef uint64_t chosen = 0
    cdef int i, k
    for i in range(sums.levels):
        own = sums.by_level + 2 * i
        shares[i] = own[0] / (own[0] + own[1]) if (sums.present >> i) & 1 else 0
    rank_few(shares, sums.levels, ranks)
    r_order(ranks, sums.levels, pairs, order)
    for k in range(2):
        left[k] = 0
        right[k] = search.totals[k]
    for i in range(sums.levels - 1):
        own = sums.by_level + 2 * order[i]
        sides.left_weight += own[0] + own[1]
        sides.right_weight -= own[0] + own[1]
        for k in range(2):
            left[k] += own[k]
            right[k] -= own[k]
        if shares[order[i]] < shares[order[i + 1]] and min(sides.left_weight, sides.right_weight) > 1e-5:
            sides.left_squares = left[0] * left[0] + left[1] * left[1]
            sides.right_squares = right[0] * right[0] + right[1] * right[1]
            if score_of(sides) > best:
                best = score_of(sides)
                middle = 0.5 * (shares[order[i]] + shares[order[i + 1]])
    for i in range(sums.levels):
        chosen |= <uint64_t>(shares[i] < middle) << i
    offer(search, column, best, chosen)


cdef inline void search_factor(
    Search* search, LevelSums* sums, int column, const Column* factor, const word* block, Stream* stream
) noexcept nogil:
    cdef int classes = search.entries.classes.count, shift = row_shift(search.entries)
    cdef word level, payload
    cdef uint64_t present = 0
    cdef Py_ssize_t i
    memset(sums.by_level, 0, factor.levels * classes * sizeof(double))
    for i in range(search.size):
        level = factor.keys[block[i] >> shift]
        payload = block[i] & search.entries.payload_mask
        sums.by_level[level * classes + search.entries.class_of[payload]] += search.entries.weight_of[payload]
        present |= <uint64_t>1 << level
    if count_bits(present) < 2:
        return
    sums.levels = factor.levels
    sums.present = present
    score_leader(search)
    search.cursor = NULL
    if factor.levels <= MAX_ENUMERATED_LEVELS:
        try_every_set(search, column, sums)
    elif classes > 2:
        try_random_sets(search, column, sums, stream)
    else:
        try_levels_by_share(search, column, sums)
