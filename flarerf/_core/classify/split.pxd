"""Carrying out a node's best split: the children's rows, their counts by class, and their totals as R sums them."""
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from flarerf._core.classify.exact cimport OrderedRows, add_weights, order_as_r, score_best_exactly, score_of_left_totals, slot_at
from flarerf._core.classify.node cimport HALF_WORD, NodeRows, Search, class_stride
from flarerf._core.partition cimport partition
from flarerf._core.table cimport Column
from flarerf._core.vector cimport (
    DOUBLES, LANES, count_lanes, double_vectors_for, lanes_above, lanes_before, load, load_as_doubles,
    low_bits, shift_into_half, splat, store, store_doubles, sum_of_lanes, vectors_for, vint, word,
)
from flarerf._core.workspace cimport Workspace

cdef enum:
    MAX_MASKED_CLASSES = 8  # With more, one plain pass over the rows beats a vector pass for each pair of classes.


cdef inline void count_classes(
    const Search* search, const NodeRows* node, const word* flags, word draws, word* counts
) noexcept nogil:
    """Count by class the draws of the flagged rows, or of all if `flags` is NULL. `draws` bounds their sum."""
    cdef int class_bits = search.classes.bits, per_word = 2 if draws < HALF_WORD else 1
    cdef word total, class_mask = search.classes.mask
    cdef vint payloads, chosen, sums
    cdef Py_ssize_t i, k = 0
    if node.class_count > MAX_MASKED_CLASSES:
        for k in range(class_stride(node.class_count)):
            counts[k] = 0
        for i in range(node.size):
            counts[node.payloads[i] & class_mask] += (node.payloads[i] >> class_bits) & (flags[i] if flags else ~0u)
        return
    store(counts, splat(0))
    while k < node.class_count:
        sums = splat(0)
        for i in range(vectors_for(node.size)):
            payloads = load(node.payloads + i * LANES)
            chosen = load(flags + i * LANES) if flags != NULL else lanes_before(node.size - i * LANES)
            sums += shift_into_half(
                (payloads >> class_bits) & chosen, ((payloads & class_mask) - <word>k) << (6 - per_word)
            )
        total = sum_of_lanes(sums)
        counts[k], counts[k + 1] = total & low_bits(32 // per_word), <uint64_t>total >> (32 // per_word)
        k += per_word


cdef inline int describe_child(
    const Search* search, NodeRows* child, const word* counts, bint counts_are_its_own
) noexcept nogil:
    """Fill a child's arrays by class from its own counts or from its sibling's, as if the weights were all 1.

    Returns how many classes it holds. The arrays are written up to a vector past their end.
    """
    cdef Py_ssize_t i, stride = class_stride(child.class_count)
    cdef word complement = <word>counts_are_its_own - 1
    cdef int present = 0
    cdef vint own
    for i in range(vectors_for(stride)):
        own = load(counts + i * LANES)
        own = ((load(search.node.counts + i * LANES) & complement) + ((own ^ complement) - complement))
        own &= lanes_before(stride - i * LANES)
        present += count_lanes(lanes_above(own, splat(0)))
        store(child.counts + i * LANES, own)
        store(child.labels + i * LANES, load(search.node.labels + i * LANES))
    for i in range(double_vectors_for(stride)):
        store_doubles(child.totals + i * DOUBLES, load_as_doubles(child.counts + i * DOUBLES))
    return present


cdef inline bint has_unit_weights(const Search* search, const NodeRows* child) noexcept nogil:
    cdef bint unit = True
    cdef int k
    for k in range(child.class_count):
        unit &= (child.counts[k] == 0) | (search.weights[k] == 1)
    return unit


cdef inline void put_in_order(Search* search, NodeRows* child, OrderedRows rows) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(child.size):
        search.chosen_rows[i] = child.rows[slot_at(rows, i)]
        search.chosen_payloads[i] = child.payloads[slot_at(rows, i)]
    memcpy(child.rows, search.chosen_rows, child.size * sizeof(word))
    memcpy(child.payloads, search.chosen_payloads, child.size * sizeof(word))


cdef inline void sum_as_r(
    Search* search, Workspace* workspace, NodeRows* child, int present, bint needs_score
) noexcept nogil:
    """Where weights are not 1, a child's totals depend on the order of its rows, as does the split's score.

    That is the split column's order after a numeric split, and otherwise the parent's. A child of one class
    needs no exact total, since it is a leaf.
    """
    cdef bint needs_totals = present > 1 and not has_unit_weights(search, child)
    if not (needs_totals or needs_score):
        return
    cdef const Column* column = &workspace.table.columns[search.best.column]
    cdef OrderedRows rows = OrderedRows(child.payloads, NULL, 0, child.size)
    if not (column.levels or workspace.random_splits):
        rows = order_as_r(workspace, column, child.rows, child.payloads, child.size)
    if needs_score:
        score_best_exactly(search, rows)
        memcpy(child.totals, search.left, child.class_count * sizeof(double))
    else:
        add_weights(search, rows, child.totals)
    # Only factors are summed in the order that a node inherits. Other tables keep rising rows, which suit the cache.
    if needs_totals and rows.slots != NULL and workspace.table.rows.levels != NULL:
        put_in_order(search, child, rows)


cdef inline void split_rows(
    Search* search, Workspace* workspace, NodeRows* children, int* present, bint needs_score
) noexcept nogil:
    """Fill both children from `workspace.goes_left`, and give the number of classes that each holds."""
    cdef const NodeRows* node = &search.node
    cdef word* counts = <word*>search.right
    partition(node.rows, workspace.goes_left, node.size, children[0].rows, children[1].rows)
    partition(node.payloads, workspace.goes_left, node.size, children[0].payloads, children[1].payloads)
    cdef int side, counted = 0
    if node.class_count > MAX_MASKED_CLASSES:
        counted = children[1].size < children[0].size
        count_classes(search, children + counted, NULL, search.draws, counts)
    else:
        count_classes(search, node, workspace.goes_left, search.draws, counts)
    for side in range(2):
        present[side] = describe_child(search, children + side, counts, side == counted)
    if not search.unit:
        sum_as_r(search, workspace, children, present[0], needs_score and search.best.error)
        sum_as_r(search, workspace, children + 1, present[1], False)
    elif search.best.error:
        search.argmax.best = score_of_left_totals(search, children[0].totals)
