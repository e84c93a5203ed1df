"""R's own arithmetic for a numeric column: running sums over the rows, in the order that R's sort gave them."""
from flarerf._core.argmax cimport SINGLE, candidate_wins
from flarerf._core.classify.node cimport FEW_CLASSES, Search, SplitRecord, class_stride, weight_of
from flarerf._core.partition cimport keep_flagged, mark_left_rows
from flarerf._core.profiler cimport EXACT_SCAN, SEARCH, SORT, charge, count_route
from flarerf._core.sort cimport order_slots
from flarerf._core.stream cimport Stream
from flarerf._core.table cimport Column, gather_ranks, gather_words
from flarerf._core.vector cimport (
    LANES, all_if_equal, bit_length, lanes_above, lanes_before, load, load_quad, one_hot, quad,
    specialised, splat, store_quad, sum_each, vectors_for, vint, word,
)
from flarerf._core.workspace cimport Workspace

# For each side of a split: the sum of its squared class totals, and the sum of those totals.
cdef struct Sides:
    double left_squares
    double right_squares
    double left_weight
    double right_weight

# Some of a node's rows, in R's order of a column.
cdef struct OrderedRows:
    const word* payloads  # By slot.
    const word* slots     # In order. `slot_mask` extracts each. It is NULL if the payloads are in order already.
    word slot_mask
    Py_ssize_t count


cdef inline double gini_score(Sides sides) noexcept nogil:
    return sides.left_squares / sides.left_weight + sides.right_squares / sides.right_weight


cdef inline double score_of_left_totals(const Search* search, const double* left) noexcept nogil:
    """With unit weights this is R's score. Random splits use it with any, so a seed's forest depends on its order."""
    cdef Sides sides = Sides(0, 0, 0, 0)
    cdef quad lefts = load_quad(left), rights = load_quad(search.node.totals) - lefts
    cdef double right
    cdef int k
    if search.classes.count <= FEW_CLASSES:
        store_quad(<double*>&sides, sum_each(lefts * lefts, rights * rights, lefts, rights))
        return gini_score(sides)
    for k in range(search.node.class_count):
        right = search.node.totals[k] - left[k]
        sides.left_squares += left[k] * left[k]
        sides.right_squares += right * right
        sides.left_weight += left[k]
        sides.right_weight += right
    return gini_score(sides)


cdef inline word slot_at(OrderedRows rows, Py_ssize_t place) noexcept nogil:
    return place if rows.slots == NULL else rows.slots[place] & rows.slot_mask


cdef inline OrderedRows order_as_r(
    Workspace* workspace, const Column* column, const word* rows, const word* payloads, Py_ssize_t count
) noexcept nogil:
    cdef bint by_position = column.has_ties and workspace.table.orders_ties
    charge(&workspace.profiler, SEARCH)
    if by_position:
        gather_words(column.positions, rows, count, workspace.space.keys)
    else:
        gather_ranks(column, rows, count, workspace.space.keys)
    cdef word slot_mask = order_slots(
        &workspace.space, count, bit_length((workspace.table.rows.count if by_position else column.distinct) - 1)
    )
    charge(&workspace.profiler, SORT)
    return OrderedRows(payloads, workspace.space.ordered, slot_mask, count)


cdef inline quad spread_weight(const Search* search, word payload) noexcept nogil:
    """A row's weight in the place of its class, with zeros for the others. Adding a zero changes no sum."""
    return one_hot(payload & search.classes.mask) * weight_of(search, payload)


cdef inline void add_weights(const Search* search, OrderedRows rows, double* totals) noexcept nogil:
    """Sum the rows' weights by class, in order."""
    cdef Py_ssize_t i
    cdef word payload
    cdef quad sums = spread_weight(search, 0)
    if search.node.class_count <= FEW_CLASSES:
        for i in range(rows.count):
            sums += spread_weight(search, rows.payloads[slot_at(rows, i)])
        store_quad(totals, sums)
        return
    for i in range(class_stride(search.node.class_count)):
        totals[i] = 0
    for i in range(rows.count):
        payload = rows.payloads[slot_at(rows, i)]
        totals[payload & search.classes.mask] += weight_of(search, payload)


cdef inline specialised move_rows_left(
    Search* search, OrderedRows rows, Sides* result, int column, Stream* stream, bint few_classes
) noexcept nogil:
    """Move the rows from right to left one by one. This leaves the left totals in `search.left`.

    With a stream, each candidate on the way enters the argmax, and the node's last row must not be among `rows`.
    """
    cdef Sides sides = Sides(0, search.squares, 0, search.weight)
    cdef quad lefts = spread_weight(search, 0), rights = load_quad(search.node.totals), weights
    cdef quad running = load_quad(<double*>&sides)
    cdef double weight, left, right
    cdef word payload, rank
    cdef Py_ssize_t i, k
    if not few_classes:
        for k in range(class_stride(search.node.class_count)):
            search.left[k], search.right[k] = 0, search.node.totals[k]
    for i in range(rows.count):
        payload = rows.payloads[slot_at(rows, i)]
        if few_classes:
            # All classes take the step together, so that their totals stay in registers.
            weights = spread_weight(search, payload)
            running += sum_each(
                weights * (lefts + lefts + weights), weights * (weights - (rights + rights)), weights, -weights
            )
            lefts += weights
            rights -= weights
            store_quad(<double*>&sides, running)
        else:
            k, weight = payload & search.classes.mask, weight_of(search, payload)
            left, right = search.left[k], search.right[k]
            sides.left_squares += weight * (2 * left + weight)
            sides.right_squares += weight * (weight - 2 * right)
            sides.left_weight += weight
            sides.right_weight -= weight
            search.left[k], search.right[k] = left + weight, right - weight
        if stream == NULL:
            continue
        rank = search.ranks[slot_at(rows, i)]
        if rank != search.ranks[slot_at(rows, i + 1)] and min(sides.left_weight, sides.right_weight) > <float>1e-5:
            if candidate_wins(&search.argmax, gini_score(sides), stream, SINGLE):
                search.best = SplitRecord(column, rank, 0, 0)
    if few_classes:
        store_quad(search.left, lefts)
    result[0] = sides


cdef inline void score_best_exactly(Search* search, OrderedRows left_rows) noexcept nogil:
    cdef Sides sides
    if search.node.class_count <= FEW_CLASSES:
        move_rows_left(search, left_rows, &sides, 0, NULL, True)
    else:
        move_rows_left(search, left_rows, &sides, 0, NULL, False)
    search.argmax.best = gini_score(sides)
    search.best.error = 0


cdef inline void make_best_exact(Search* search, Workspace* workspace) noexcept nogil:
    """Replace an approximate best score with R's. It depends only on the rows that go left."""
    if search.best.error == 0:
        return
    cdef const Column* column = &workspace.table.columns[search.best.column]
    cdef word* flags = workspace.goes_left
    cdef Py_ssize_t size = search.node.size
    mark_left_rows(column, search.node.rows, size, search.best.low, 0, flags)
    keep_flagged(search.node.rows, flags, size, search.chosen_rows)
    size = keep_flagged(search.node.payloads, flags, size, search.chosen_payloads)
    if search.unit:
        score_best_exactly(search, OrderedRows(search.chosen_payloads, NULL, 0, size))
    else:
        score_best_exactly(search, order_as_r(workspace, column, search.chosen_rows, search.chosen_payloads, size))


cdef inline bint are_all_equal(const word* ranks, Py_ssize_t count) noexcept nogil:
    cdef vint differing = splat(0)
    cdef Py_ssize_t i
    for i in range(vectors_for(count)):
        differing |= ~all_if_equal(load(ranks + i * LANES), splat(ranks[0])) & lanes_before(count - i * LANES)
    return lanes_above(splat(0), differing) == 0


cdef inline void scan_exactly(Search* search, Workspace* workspace, int column) noexcept nogil:
    """Score every candidate of a column as R does."""
    cdef const Column* own = &workspace.table.columns[column]
    cdef Sides sides
    count_route(&workspace.profiler, EXACT_SCAN)
    gather_ranks(own, search.node.rows, search.node.size, search.ranks)
    if are_all_equal(search.ranks, search.node.size):
        return
    make_best_exact(search, workspace)
    cdef OrderedRows rows = order_as_r(workspace, own, search.node.rows, search.node.payloads, search.node.size)
    rows.count -= 1
    if search.node.class_count <= FEW_CLASSES:
        move_rows_left(search, rows, &sides, column, &workspace.stream, True)
    else:
        move_rows_left(search, rows, &sides, column, &workspace.stream, False)
