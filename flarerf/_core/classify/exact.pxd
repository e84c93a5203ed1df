"""R's own arithmetic for a numeric column: running sums over the rows, in the order that R's sort gave them."""
from flarerf._core.argmax cimport SINGLE, candidate_wins
from flarerf._core.classify.node cimport FEW_CLASSES, SMALL_PAYLOADS, Search, SplitRecord, class_stride, weight_of_draws
from flarerf._core.classify.presorted cimport count_left_entries
from flarerf._core.classify.tagged_rows cimport CLASS_BITS, is_in_r_order, lane_of
from flarerf._core.column_sort cimport TAG_BITS
from flarerf._core.partition cimport keep_flagged, mark_left_rows
from flarerf._core.profiler cimport EXACT_SCAN, SEARCH, SORT, charge, count_route
from flarerf._core.sort cimport SortSpace, order_slots
from flarerf._core.stream cimport Stream
from flarerf._core.table cimport ENTRY_RANK_SHIFT, Column, gather_ranks, gather_words
from flarerf._core.vector cimport (
    LANES, bit_length, lanes_before, load, load_quad, low_bits, one_hot, quad, specialised, store,
    store_quad, sum_each, vectors_for, word,
)
from flarerf._core.workspace cimport Workspace

# For each side of a split: the sum of its squared class totals, and the sum of those totals.
cdef struct Sides:
    double left_squares
    double right_squares
    double left_weight
    double right_weight

# Some of a node's rows, in an order that gives R's sums.
cdef struct OrderedRows:
    const word* items  # They lie `step` words apart. Each has a payload in the bits of `payload_mask`.
    Py_ssize_t step
    Py_ssize_t count
    word payload_mask
    int class_bits

# What it takes to enter a column's candidates into the argmax.
cdef struct Scan:
    int column
    const word* ranks  # They lie as far apart as the rows do, and each is shifted up by `rank_shift`.
    int rank_shift
    Stream* stream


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


cdef inline OrderedRows plain_rows(const Search* search, const word* payloads, Py_ssize_t count) noexcept nogil:
    return OrderedRows(payloads, 1, count, low_bits(search.payload_bits), search.classes.bits)


cdef inline bint read_sorted(
    const Search* search, const Workspace* workspace, int column, Py_ssize_t start, OrderedRows* rows
) noexcept nogil:
    """Point `rows` at part of a column that is sorted already. False if there is none that will do."""
    if search.node.lists != NULL:
        rows[0] = plain_rows(search, search.node.lists + column * search.node.size + start, rows.count)
        return True
    if search.sorted_items == NULL:
        return False
    cdef const word* lane = lane_of(search, column) + start * LANES
    if workspace.table.columns[column].has_ties and not search.unit and not is_in_r_order(lane, rows.count):
        return False
    rows[0] = OrderedRows(lane, LANES, rows.count, low_bits(TAG_BITS), CLASS_BITS)
    return True


cdef inline OrderedRows order_as_r(
    const Search* search, Workspace* workspace, const Column* column, const word* rows, const word* payloads,
    Py_ssize_t count,
) noexcept nogil:
    """This leaves the slots of the rows, in order, in `workspace.space.ordered`."""
    cdef bint by_position = column.has_ties and workspace.table.orders_ties
    cdef SortSpace* space = &workspace.space
    cdef word* slots = space.ordered
    cdef word* ordered_payloads = space.slots
    cdef Py_ssize_t i
    charge(&workspace.profiler, SEARCH)
    if by_position:
        gather_words(column.positions, rows, count, space.keys)
    else:
        gather_ranks(column, rows, count, space.keys)
    cdef word slot_mask = order_slots(
        space, count, bit_length((workspace.table.rows.count if by_position else column.distinct) - 1)
    )
    for i in range(vectors_for(count)):
        store(slots + i * LANES, load(slots + i * LANES) & slot_mask & lanes_before(count - i * LANES))
    gather_words(payloads, slots, count, ordered_payloads)
    charge(&workspace.profiler, SORT)
    return plain_rows(search, ordered_payloads, count)


cdef inline word class_at(OrderedRows rows, Py_ssize_t i) noexcept nogil:
    return rows.items[i * rows.step] & low_bits(rows.class_bits)


cdef inline double weight_at(const Search* search, OrderedRows rows, Py_ssize_t i) noexcept nogil:
    return weight_of_draws(
        search.weights[class_at(rows, i)], (rows.items[i * rows.step] & rows.payload_mask) >> rows.class_bits
    )


cdef inline quad spread_weight_at(const Search* search, OrderedRows rows, Py_ssize_t i) noexcept nogil:
    """A row's weight in the place of its class, with zeros for the others. Adding a zero changes no sum."""
    if search.spread_weights != NULL and rows.payload_mask < SMALL_PAYLOADS:
        return load_quad(search.spread_weights + FEW_CLASSES * <size_t>(rows.items[i * rows.step] & rows.payload_mask))
    return one_hot(class_at(rows, i)) * weight_at(search, rows, i)


cdef inline void add_weights(const Search* search, OrderedRows rows, double* totals) noexcept nogil:
    """Sum the rows' weights by class, in order."""
    cdef Py_ssize_t i
    cdef quad sums = one_hot(0) * 0.0
    if search.node.class_count <= FEW_CLASSES:
        for i in range(rows.count):
            sums += spread_weight_at(search, rows, i)
        store_quad(totals, sums)
        return
    for i in range(class_stride(search.node.class_count)):
        totals[i] = 0
    for i in range(rows.count):
        totals[class_at(rows, i)] += weight_at(search, rows, i)


cdef inline specialised move_rows_left(
    Search* search, OrderedRows rows, Sides* result, Scan* scan, bint few_classes
) noexcept nogil:
    """Move the rows from right to left one by one. This leaves the left totals in `search.left`.

    With a `scan`, each candidate on the way enters the argmax, and the node's last row must not be among `rows`.
    """
    cdef Sides sides = Sides(0, search.squares, 0, search.weight)
    cdef quad lefts = one_hot(0) * 0.0, rights = load_quad(search.node.totals), weights
    cdef quad running = load_quad(<double*>&sides)
    cdef double weight, left, right
    cdef word rank
    cdef Py_ssize_t i, k
    if not few_classes:
        for k in range(class_stride(search.node.class_count)):
            search.left[k], search.right[k] = 0, search.node.totals[k]
    for i in range(rows.count):
        if few_classes:
            # All classes take the step together, so that their totals stay in registers.
            weights = spread_weight_at(search, rows, i)
            running += sum_each(
                weights * (lefts + lefts + weights), weights * (weights - (rights + rights)), weights, -weights
            )
            lefts += weights
            rights -= weights
            store_quad(<double*>&sides, running)
        else:
            k, weight = class_at(rows, i), weight_at(search, rows, i)
            left, right = search.left[k], search.right[k]
            sides.left_squares += weight * (2 * left + weight)
            sides.right_squares += weight * (weight - 2 * right)
            sides.left_weight += weight
            sides.right_weight -= weight
            search.left[k], search.right[k] = left + weight, right - weight
        if scan == NULL:
            continue
        rank = scan.ranks[i * rows.step] >> scan.rank_shift
        if (
            (rank != scan.ranks[(i + 1) * rows.step] >> scan.rank_shift) & (gini_score(sides) >= search.argmax.best)
            and min(sides.left_weight, sides.right_weight) > <float>1e-5
            and candidate_wins(&search.argmax, gini_score(sides), scan.stream, SINGLE)
        ):
            search.best = SplitRecord(scan.column, rank, 0, 0)
    if few_classes:
        store_quad(search.left, lefts)
    result[0] = sides


cdef inline void score_best_exactly(Search* search, OrderedRows left_rows) noexcept nogil:
    cdef Sides sides
    if search.node.class_count <= FEW_CLASSES:
        move_rows_left(search, left_rows, &sides, NULL, True)
    else:
        move_rows_left(search, left_rows, &sides, NULL, False)
    search.argmax.best = gini_score(sides)
    search.best.error = 0


cdef inline void make_best_exact(Search* search, Workspace* workspace) noexcept nogil:
    """Replace an approximate best score with R's. It depends only on the rows that go left."""
    if search.best.error == 0:
        return
    cdef const Column* column = &workspace.table.columns[search.best.column]
    cdef OrderedRows rows = plain_rows(search, NULL, 0)
    cdef word* flags = workspace.goes_left
    if search.node.lists != NULL:
        rows.count = count_left_entries(
            search.node.lists + search.best.column * search.node.size, search.node.size, search.best.low
        )
    elif search.sorted_items != NULL:
        while lane_of(search, search.best.column)[rows.count * LANES] >> <int>TAG_BITS <= search.best.low:
            rows.count += 1
    if not read_sorted(search, workspace, search.best.column, 0, &rows):
        mark_left_rows(column, search.node.rows, search.node.size, search.best.low, 0, flags)
        keep_flagged(search.node.rows, flags, search.node.size, search.chosen_rows)
        rows.count = keep_flagged(search.node.payloads, flags, search.node.size, search.chosen_payloads)
        rows = order_as_r(search, workspace, column, search.chosen_rows, search.chosen_payloads, rows.count)
    score_best_exactly(search, rows)


cdef inline void scan_exactly(Search* search, Workspace* workspace, int column) noexcept nogil:
    """Score every candidate of a column as R does."""
    cdef const Column* own = &workspace.table.columns[column]
    cdef Sides sides
    count_route(&workspace.profiler, EXACT_SCAN)
    make_best_exact(search, workspace)
    cdef OrderedRows rows = plain_rows(search, NULL, search.node.size)
    cdef Scan scan = Scan(column, search.ranks, 0, &workspace.stream)
    if read_sorted(search, workspace, column, 0, &rows):
        scan.ranks, scan.rank_shift = rows.items, <int>TAG_BITS if search.node.lists == NULL else <int>ENTRY_RANK_SHIFT
    else:
        rows = order_as_r(search, workspace, own, search.node.rows, search.node.payloads, rows.count)
        gather_words(search.node.rows, workspace.space.ordered, rows.count, search.chosen_rows)
        gather_ranks(own, search.chosen_rows, rows.count, search.ranks)
    rows.count -= 1
    if search.node.class_count <= FEW_CLASSES:
        move_rows_left(search, rows, &sides, &scan, True)
    else:
        move_rows_left(search, rows, &sides, &scan, False)
