"""The search of an unordered factor: which of its levels go left. Only a higher score wins, so ties use no draw."""
from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint64_t

from flarerf._core.classify.exact cimport Sides, gini_score, make_best_exact
from flarerf._core.classify.node cimport Search, SplitRecord, weight_of
from flarerf._core.memory cimport allocate
from flarerf._core.profiler cimport CLOSE_CALL, FACTOR, count_route
from flarerf._core.quicksort cimport r_order, rank_few
from flarerf._core.sort cimport SortSpace, order_slots
from flarerf._core.stream cimport Stream, next_high_bits
from flarerf._core.table cimport MAX_LEVELS, Column
from flarerf._core.vector cimport (
    ALL_BITS, DOUBLES, LANES, add_where, all_if_less, choose, count_bits, double_vectors_for, gather_bytes,
    lanes_before, last_double, load, load_field, lowest_bit, mask_bits, running_maximum, splat, splat_double, store,
    store_doubles, union_of_lanes, vdouble, vectors_for, vint, vmask, where_above, where_equal, word,
)
from flarerf._core.workspace cimport Workspace

cdef enum:
    MAX_ENUMERATED_LEVELS = 10
    RANDOM_SETS = 512
    CHUNK = 4  # This many rows are summed in one step. The last step is filled up with zero weights.

cdef struct FactorSearch:
    double* row_weights   # Per row of the node. They are filled when it draws its first factor.
    bint has_row_weights
    double* sums          # Per level, the weight of each class.
    uint64_t present      # The levels that the node holds.
    word sets[2][RANDOM_SETS]  # The sets to try: their low 32 levels, and the others.
    double score          # The highest of this column.
    uint64_t left_levels


cdef inline int make_factor_search(FactorSearch* self, int classes, Py_ssize_t rows, list arena) except -1:
    self.row_weights = <double*>allocate(arena, rows + CHUNK, sizeof(double))
    self.sums = <double*>allocate(arena, MAX_LEVELS * classes + DOUBLES, sizeof(double))
    return 0


cdef inline bint sum_levels(FactorSearch* self, Search* search, const Column* factor) noexcept nogil:
    """Sum the weights by level and class, in the node's row order. False if the node holds only one level."""
    cdef Py_ssize_t i, j, size = search.node.size, classes = search.node.class_count
    cdef word* cells = search.ranks
    cdef double* sums = self.sums
    cdef double* row_weights = self.row_weights
    cdef word ahead[CHUNK]
    cdef vint codes, inside, bit, low_levels = splat(0), high_levels = splat(0)
    for i in range(vectors_for(size)):
        codes = gather_bytes(factor.bins, search.node.rows + i * LANES, ALL_BITS)
        inside = lanes_before(size - i * LANES)
        bit = (splat(1) << (codes & 31u)) & inside
        low_levels |= bit & all_if_less(codes, splat(32))
        high_levels |= bit & all_if_less(splat(31), codes)
        store(
            cells + i * LANES,
            (codes * <word>classes + (load(search.node.payloads + i * LANES) & search.classes.mask)) & inside,
        )
    self.present = union_of_lanes(low_levels)
    if factor.levels > 32:
        self.present |= <uint64_t>union_of_lanes(high_levels) << 32
    if self.present & (self.present - 1) == 0:
        return False
    if not self.has_row_weights:
        for i in range(size):
            row_weights[i] = weight_of(search, search.node.payloads[i])
        for j in range(CHUNK):
            row_weights[size + j] = 0
        self.has_row_weights = True
    for i in range(double_vectors_for(factor.levels * classes)):
        store_doubles(sums + i * DOUBLES, splat_double(0))
    for i in range((size + CHUNK - 1) // CHUNK):
        for j in range(CHUNK):
            ahead[j] = cells[i * CHUNK + j]
        for j in range(CHUNK):
            sums[ahead[j]] += row_weights[i * CHUNK + j]
    return True


cdef inline Py_ssize_t list_every_set(FactorSearch* self, int levels) noexcept nogil:
    """A set with an absent level scores the same as the earlier set without it, so those are left out."""
    cdef word choices = self.present & ((1u << (levels - 1)) - 1), chosen = 0
    cdef Py_ssize_t i, count = (1 << count_bits(choices)) - 1
    for i in range(double_vectors_for(count) * DOUBLES):  # Past the last, the sets repeat and so cannot win.
        chosen = (chosen - choices) & choices
        self.sets[0][i], self.sets[1][i] = chosen, 0
    return count


cdef inline Py_ssize_t draw_random_sets(FactorSearch* self, int levels, Stream* stream) noexcept nogil:
    cdef uint64_t chosen
    cdef Py_ssize_t i
    for i in range(RANDOM_SETS):
        chosen = next_high_bits(stream, levels)
        self.sets[0][i], self.sets[1][i] = <word>chosen, chosen >> 32
    return RANDOM_SETS


cdef inline void score_sets(FactorSearch* self, const Search* search, Py_ssize_t count) noexcept nogil:
    """One set goes to a lane. The first with the highest score wins."""
    cdef Py_ssize_t i, j, k, classes = search.node.class_count, level_count = count_bits(self.present)
    cdef int levels[MAX_LEVELS]
    cdef vmask goes_left[MAX_LEVELS]
    cdef vdouble left, right, left_squares, right_squares, left_weight, right_weight, scores, zero = splat_double(0)
    cdef uint64_t remaining = self.present
    for j in range(level_count):
        levels[j] = lowest_bit(remaining)
        remaining &= remaining - 1
    for i in range(double_vectors_for(count)):
        for j in range(level_count):
            goes_left[j] = where_above(load_field(self.sets[levels[j] // 32] + i * DOUBLES, levels[j] % 32, 1), zero)
        left_squares = right_squares = left_weight = zero
        for k in range(classes):
            left = zero
            for j in range(level_count):
                left = add_where(goes_left[j], left, splat_double(self.sums[levels[j] * classes + k]))
            right = splat_double(search.node.totals[k]) - left
            left_squares += left * left
            right_squares += right * right
            left_weight += left
        right_weight = splat_double(search.weight) - left_weight
        scores = choose(
            where_above(left_weight, splat_double(1e-8)) & where_above(right_weight, splat_double(1e-5)),
            left_squares / left_weight + right_squares / right_weight, splat_double(-INFINITY),
        )
        if i == 0 or mask_bits(where_above(scores, splat_double(self.score))):
            self.score = last_double(running_maximum(scores, splat_double(-INFINITY)))
            j = i * DOUBLES + lowest_bit(mask_bits(where_equal(scores, splat_double(self.score))))
            self.left_levels = self.sets[0][j] | <uint64_t>self.sets[1][j] << 32


cdef inline void score_levels_by_share(
    FactorSearch* self, const Search* search, int level_count, SortSpace* space
) noexcept nogil:
    """With two classes, R orders the levels by their share of the first, and moves them left one by one."""
    cdef double shares[MAX_LEVELS + 8]
    cdef int levels[MAX_LEVELS]
    cdef double left[2]
    cdef double right[2]
    cdef const double* own
    cdef Sides sides = Sides(0, 0, 0, search.weight)
    cdef double share, next_share, middle = 0
    cdef word slot_mask = 0xffffffffu
    cdef int i, k, count = 0
    # An absent level has the share 0 and no weight. It matters only for the order in which R's sort leaves ties.
    for i in range(level_count):
        levels[count] = i
        count += ((self.present >> i) & 1) | (not search.unit)
    for i in range(count):
        own = self.sums + 2 * levels[i]
        shares[i] = own[0] / (own[0] + own[1] + (1 - ((self.present >> levels[i]) & 1)))
    rank_few(shares, count, space.keys)
    if search.unit:
        slot_mask = order_slots(space, count, 6)
    else:
        r_order(space, count, 6, count)
    for k in range(2):
        left[k], right[k] = 0, search.node.totals[k]
    self.score = -INFINITY
    for i in range(count - 1):
        own = self.sums + 2 * levels[space.ordered[i] & slot_mask]
        sides.left_weight += own[0] + own[1]
        sides.right_weight -= own[0] + own[1]
        for k in range(2):
            left[k] += own[k]
            right[k] -= own[k]
        share, next_share = shares[space.ordered[i] & slot_mask], shares[space.ordered[i + 1] & slot_mask]
        if share < next_share and min(sides.left_weight, sides.right_weight) > 1e-5:
            sides.left_squares = left[0] * left[0] + left[1] * left[1]
            sides.right_squares = right[0] * right[0] + right[1] * right[1]
            if gini_score(sides) > self.score:
                self.score, middle = gini_score(sides), 0.5 * (share + next_share)
    self.left_levels = (~self.present & ((<uint64_t>1 << level_count) - 1)) * (middle > 0)
    for i in range(count):
        self.left_levels |= <uint64_t>(shares[i] < middle) << levels[i]


cdef inline void search_factor(FactorSearch* self, Search* search, Workspace* workspace, int column) noexcept nogil:
    cdef const Column* factor = &workspace.table.columns[column]
    count_route(&workspace.profiler, FACTOR)
    if not sum_levels(self, search, factor):
        return
    if factor.levels <= MAX_ENUMERATED_LEVELS:
        score_sets(self, search, list_every_set(self, factor.levels))
    elif search.classes.count > 2:
        score_sets(self, search, draw_random_sets(self, factor.levels, &workspace.stream))
    else:
        score_levels_by_share(self, search, factor.levels, &workspace.space)
    if search.best.error and fabs(self.score - search.argmax.best) <= search.best.error:
        count_route(&workspace.profiler, CLOSE_CALL)
        make_best_exact(search, workspace)
    if self.score > search.argmax.best:
        search.argmax.best = self.score
        search.best = SplitRecord(column, 0, self.left_levels, 0)
