"""The search of a regression node.

R's sums depend on the order in which its sort leaves tied values, and that sort is slow. So a column with
ties is first scored in any order, which gives each score to within a known `doubt`. R's sort runs only where
two scores are closer than that, and for the winner, whose score is reported. A column with few values needs
no order at all for that first score: its rows are pooled by value.
"""
from libc.math cimport fabs
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from flarerf._core.bag cimport draw_column, refill
from flarerf._core.contest cimport DOUBLE, Contest, mark_rises, wins
from flarerf._core.cut cimport Cut, draw_cut
from flarerf._core.memory cimport take
from flarerf._core.quicksort cimport rank_few
from flarerf._core.regress.order cimport (
    FEW_KEYS, Pool, Slice, average_pools, few_keys, gather_keys, pool_by_key, rank_levels, sort_slice,
)
from flarerf._core.stream cimport Stream, skip
from flarerf._core.table cimport MAX_LEVELS, Column, cell, row_of, threshold_between
from flarerf._core.vector cimport count_bits, leading_zeros, lowest_bit, splat, store, vint, word
from flarerf._core.watch cimport SEARCH, SORT, lap, note_work
from flarerf._core.workshop cimport Workshop

cdef enum:
    MIN_DOUBTED_ROWS = 13  # below this, R's sort is quick and close scores are common
    ROUGH_SLACK = 3  # in units of the last place

cdef struct Gaps:
    double* left_sums      # per gap
    double* right_sums
    double* reciprocals    # of 1 + |i|, for i from minus the size of the bag to plus it
    word* rough            # per gap: the score in single precision, as bits; 0 if it cannot count
    word* keys             # of a tied column, in its order
    int32_t* list_of       # per column: its place among a node's lists, if it has many values
    double largest_y

# The outcome of one column's contest.
cdef struct Offer:
    int column             # -1 for none
    Py_ssize_t left_size   # 0 if it took no gap
    double score           # -1 if the column's values are all equal
    double doubt
    # R's threshold outlives the column that set it, so without a gap this is an earlier column's.
    double threshold
    word low_row           # the rows around the gap, while the threshold is still to be worked out from them
    word high_row
    int threshold_column   # their column; -1 once it is worked out


cdef inline int make_gaps(Gaps* gaps, const Workshop* shop, const double* y, list arena) except -1:
    cdef Py_ssize_t i, count = shop.sampler.drawn_count
    gaps.left_sums = <double*>take(arena, count, sizeof(double))
    gaps.right_sums = <double*>take(arena, count, sizeof(double))
    gaps.reciprocals = <double*>take(arena, 2 * count, sizeof(double)) + count
    for i in range(count):
        gaps.reciprocals[i] = gaps.reciprocals[-i] = 1.0 / (i + 1)
    gaps.rough = <word*>take(arena, count, sizeof(word))
    gaps.keys = <word*>take(arena, count, sizeof(word))
    gaps.list_of = <int32_t*>take(arena, shop.table.rows.width, sizeof(int32_t))
    gaps.largest_y = 0
    for i in range(shop.table.rows.count):
        gaps.largest_y = max(gaps.largest_y, fabs(y[i]))
    return 0


cdef inline double doubt_of(const Gaps* gaps, const Slice* node) noexcept nogil:
    # Either order's sums are out by at most 2 eps size^2 largest, and each is at most size * largest.
    return max(4e-15 * (node.size * gaps.largest_y) * (node.size * gaps.largest_y), 1e-40)


cdef inline void sum_sides(Gaps* gaps, const Slice* node, const word* ordered, Py_ssize_t count) noexcept nogil:
    cdef double* left_sums = gaps.left_sums
    cdef double* right_sums = gaps.right_sums
    cdef const double* y = node.y
    cdef double left = 0, right = node.total, value
    cdef Py_ssize_t i
    for i in range(count):
        value = y[ordered[i]]
        left += value
        right -= value
        left_sums[i] = left
        right_sums[i] = right


cdef inline double gain(double left, double right, int left_size, int size, double unsplit) noexcept nogil:
    return left * left / left_size + right * right / (size - left_size) - unsplit


cdef inline double score_at(const Gaps* gaps, const Slice* node, Py_ssize_t gap) noexcept nogil:
    return gain(gaps.left_sums[gap], gaps.right_sums[gap], gap + 1, node.size, node.total * node.total / node.size)


cdef inline word roughly(double score) noexcept nogil:
    cdef float single = score
    cdef word bits
    single = single if single > 0 else 0
    memcpy(&bits, &single, sizeof(word))
    return bits + 2 * ROUGH_SLACK  # clear of the gaps that cannot count


cdef inline void score_roughly(Gaps* gaps, const Slice* node, const word* keys, double shift) noexcept nogil:
    cdef const double* lefts = gaps.left_sums
    cdef const double* rights = gaps.right_sums
    cdef const double* per_left = gaps.reciprocals
    cdef const double* per_right = gaps.reciprocals + 2 - node.size
    cdef word* rough = gaps.rough
    cdef Py_ssize_t i, size = node.size
    # Whole vectors, so that no slow tail is left; what lies past the last gap is wiped.
    for i in range((size + 6) & ~7):
        rough[i] = roughly(lefts[i] * lefts[i] * per_left[i] + rights[i] * rights[i] * per_right[i] + shift)
        rough[i] *= keys[i] != keys[i + 1]
    store(rough + size - 1, splat(0))


cdef inline bint hold_contest(
    Gaps* gaps, const Slice* node, const word* keys, Offer* offer, Stream* stream
) noexcept nogil:
    """Run a column's own contest. False, with no draw used, if `offer.doubt` leaves a comparison open."""
    cdef double unsplit = node.total * node.total / node.size
    # It makes the last place of a rough score outweigh both the doubt and the rounding of the reciprocals.
    cdef double offset = (offer.doubt + 2e-15 * unsplit) * (1 << 25) + 1e-290
    cdef vint top = splat(roughly(offset))
    cdef Contest contest = Contest(0, 1)
    cdef Py_ssize_t start = 0, gap, taken = -1, position = stream.position
    cdef uint64_t records, close, earlier
    cdef double score
    score_roughly(gaps, node, keys, offset - unsplit)
    while start < node.size - 1:
        mark_rises(gaps.rough + start, node.size - 1 - start, ROUGH_SLACK, &top, &records, &close)
        while True:
            earlier = records & (close - 1) & ~close
            if earlier:
                taken = start + 63 - leading_zeros(earlier)
                skip(stream, count_bits(earlier))
                contest = Contest(score_at(gaps, node, taken), 2)
                records ^= earlier
            if close == 0:
                break
            gap = start + lowest_bit(close)
            close &= close - 1
            score = score_at(gaps, node, gap)
            if offer.doubt and fabs(score - contest.best) <= 2 * offer.doubt:
                stream.position = position  # draws were only skipped, never read
                return False
            taken = gap if wins(&contest, score, stream, DOUBLE) else taken
        start += 64
    offer.left_size = taken + 1
    offer.score = contest.best
    return True


cdef inline bint distinct_rows_tie(const word* ordered, const word* keys, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i
    cdef word found = 0
    for i in range(size - 1):
        found |= (keys[i] == keys[i + 1]) & (ordered[i] != ordered[i + 1])
    return found != 0


cdef inline void note_gap(Offer* offer, const Column* column, const double* means, word low, word high) noexcept nogil:
    """`low` and `high` are the rows around the gap, or a factor's levels."""
    offer.low_row, offer.high_row = low, high
    offer.threshold_column = -1 if column.levels else offer.column
    if column.levels:
        offer.threshold = (means[low] + means[high]) / 2


cdef inline bint search_pools(const Gaps* gaps, Workshop* shop, const Slice* node, Offer* offer) noexcept nogil:
    """The contest of a column with few keys. False, with no draw used, if the doubt leaves a comparison open."""
    cdef const Column* column = &shop.table.columns[offer.column]
    cdef Pool by_key[FEW_KEYS]
    cdef Pool pools[FEW_KEYS]
    cdef word keys[FEW_KEYS]  # one of each pool's
    cdef word ranks[MAX_LEVELS]
    cdef double means[MAX_LEVELS]
    cdef int i, count = few_keys(column), present = 0, left_size = 0, records = 0, taken = 0, taken_size = 0
    cdef double left = 0, best = 0, score, doubt = doubt_of(gaps, node), unsplit = node.total * node.total / node.size
    pool_by_key(column, node, by_key)
    for i in range(count):
        pools[i], keys[i] = Pool(0, 0) if column.levels else by_key[i], i
    if column.levels:
        average_pools(by_key, count, means)
        rank_few(means, count, ranks)
        for i in range(count):
            pools[ranks[i]].total += by_key[i].total
            pools[ranks[i]].size += by_key[i].size
            keys[ranks[i]] = i
    for i in range(count):
        pools[present], keys[present] = pools[i], keys[i]
        present += pools[i].size > 0
    if present == 1:
        offer.score, offer.doubt = -1, 0
        return True
    for i in range(present - 1):
        left += pools[i].total
        left_size += <int>pools[i].size
        score = gain(left, node.total - left, left_size, node.size, unsplit)
        if fabs(score - best) <= 2 * doubt:
            return False
        records += score > best
        taken = i if score > best else taken
        taken_size = left_size if score > best else taken_size
        best = max(best, score)
    skip(&shop.stream, records)
    offer.score, offer.doubt, offer.left_size = best, doubt * (records > 0), taken_size
    if records and column.levels:
        note_gap(offer, column, means, keys[taken], keys[taken + 1])
    elif records:
        note_gap(offer, column, NULL, row_of(column, keys[taken]), row_of(column, keys[taken + 1]))
    return True


cdef inline void search_column(Gaps* gaps, Workshop* shop, const Slice* node, Offer* offer) noexcept nogil:
    cdef const Column* column = &shop.table.columns[offer.column]
    cdef double means[MAX_LEVELS]
    cdef word ranks[MAX_LEVELS]
    cdef const word* ordered
    cdef bint few = few_keys(column) > 0
    if few and node.size >= MIN_DOUBTED_ROWS and search_pools(gaps, shop, node, offer):
        return
    rank_levels(column, node, means, ranks)
    if node.lists != NULL and not few:
        ordered = node.lists + gaps.list_of[offer.column] * node.size
    else:
        ordered = sort_slice(column, ranks, node, &shop.space, few)
        lap(&shop.watch, SORT)
    cdef const word* keys = ordered  # without ties, only the repeats of a row are equal
    cdef bint tied = False
    if column.levels or column.has_ties:
        keys = gaps.keys
        gather_keys(column, ranks, ordered, node.size, gaps.keys)
        tied = not few and distinct_rows_tie(ordered, keys, node.size)
    offer.doubt = 0
    if keys[0] == keys[node.size - 1]:
        offer.score = -1
        return
    if tied and node.size >= MIN_DOUBTED_ROWS:
        offer.doubt = doubt_of(gaps, node)
        sum_sides(gaps, node, ordered, node.size - 1)
        if not hold_contest(gaps, node, keys, offer, &shop.stream):
            offer.doubt = 0
    if offer.doubt == 0:
        if tied:
            ordered = sort_slice(column, ranks, node, &shop.space, True)
            lap(&shop.watch, SORT)
        sum_sides(gaps, node, ordered, node.size - 1)
        hold_contest(gaps, node, keys, offer, &shop.stream)
    if offer.left_size == 0:
        offer.doubt = 0
    elif column.levels:
        note_gap(offer, column, means, column.keys[ordered[offer.left_size - 1]], column.keys[ordered[offer.left_size]])
    else:
        note_gap(offer, column, NULL, ordered[offer.left_size - 1], ordered[offer.left_size])


cdef inline void remove_doubt(Gaps* gaps, Workshop* shop, const Slice* node, Offer* offer) noexcept nogil:
    cdef double means[MAX_LEVELS]
    cdef word ranks[MAX_LEVELS]
    cdef const Column* column
    if offer.doubt:
        column = &shop.table.columns[offer.column]
        rank_levels(column, node, means, ranks)
        sum_sides(gaps, node, sort_slice(column, ranks, node, &shop.space, True), offer.left_size)
        lap(&shop.watch, SORT)
        offer.score = score_at(gaps, node, offer.left_size - 1)
        offer.doubt = 0


cdef inline int cut_slice(Gaps* gaps, Workshop* shop, const Slice* node, Offer* best) except -1 nogil:
    """Take the best of `mtry` random cuts, whose value goes into `best.threshold`."""
    cdef double* y = gaps.left_sums
    cdef word* goes_left = shop.space.keys
    cdef double sums[4]  # four on every path, so that all round alike
    cdef Py_ssize_t i, j
    cdef int left_size
    cdef bint varies = False
    cdef double left, score, unsplit = node.total * node.total / node.size
    cdef Cut cut
    best[0] = Offer(-1, 0, 0, 0, 0, 0, 0, -1)
    for i in range(node.size):
        y[i] = node.y[node.rows[i]]
        varies |= y[i] != y[0]
    for _ in range(shop.mtry * varies):
        if not draw_cut(shop, node.rows, 0, node.size, &cut, goes_left):
            break
        left_size = 0
        for j in range(4):
            sums[j] = 0
        for i in range((node.size + 3) // 4):
            for j in range(4):
                sums[j] += y[4 * i + j] * <int>goes_left[4 * i + j]
                left_size += goes_left[4 * i + j]
        left = (sums[0] + sums[1]) + (sums[2] + sums[3])
        score = max(gain(left, node.total - left, left_size, node.size, unsplit), 0.0)
        if score > best.score or best.column < 0:
            best.column, best.score, best.threshold = cut.column, score, cut.value
        note_work(&shop.watch, node.size + 16)
    refill(&shop.pool)
    lap(&shop.watch, SEARCH)
    return 0


cdef inline int search_slice(Gaps* gaps, Workshop* shop, const Slice* node, Offer* best) except -1 nogil:
    """Find the best offer. Returns the column that was drawn last."""
    cdef Contest contest = Contest(0, 1)
    cdef Offer offer = Offer(-1, 0, 0, 0, 0, 0, 0, -1)
    best[0] = offer
    for _ in range(shop.mtry):
        offer.column = draw_column(&shop.pool, &shop.stream)
        search_column(gaps, shop, node, &offer)
        lap(&shop.watch, SEARCH)
        if offer.score >= 0 and fabs(offer.score - best.score) <= offer.doubt + best.doubt:
            remove_doubt(gaps, shop, node, &offer)
            remove_doubt(gaps, shop, node, best)
            contest.best = best.score
        if wins(&contest, offer.score, &shop.stream, DOUBLE):
            best[0] = offer
        note_work(&shop.watch, 2 * node.size + 16)
    refill(&shop.pool)
    remove_doubt(gaps, shop, node, best)
    if best.threshold_column >= 0:
        best.threshold = threshold_between(
            cell(&shop.table.rows, best.low_row, best.threshold_column),
            cell(&shop.table.rows, best.high_row, best.threshold_column),
        )
    return offer.column
