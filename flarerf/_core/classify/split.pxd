"""Carrying out a node's best split: the children's rows, their counts by class, and their totals as R sums them."""
from libc.string cimport memcpy

from flarerf._core.classify.exact cimport (
    OrderedRows, add_weights, order_as_r, plain_rows, read_sorted, score_best_exactly, score_of_left_totals,
)
from flarerf._core.classify.histogram cimport MAX_MASKED_CLASSES, count_classes
from flarerf._core.classify.node cimport FEW_CLASSES, NodeRows, Search, class_stride
from flarerf._core.partition cimport partition
from flarerf._core.table cimport Column, gather_words
from flarerf._core.vector cimport (
    DOUBLES, LANES, count_lanes, double_vectors_for, lanes_above, lanes_before, load, load_as_doubles,
    load_quad, splat, store, store_doubles, store_quad, vectors_for, vint,
    word,
)
from flarerf._core.workspace cimport Workspace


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


cdef inline void sum_as_r(
    Search* search, Workspace* workspace, NodeRows* child, Py_ssize_t start, int present, bint needs_score
) noexcept nogil:
    """Where weights are not 1, a child's totals depend on the order of its rows, as does the split's score.

    That is the split column's order after a numeric split, and otherwise the parent's. A child of one class
    needs no exact total, since it is a leaf. `start` counts the rows that come before the child's.
    """
    cdef int k
    cdef bint needs_totals = present > 1 and not has_unit_weights(search, child)
    if not (needs_totals or needs_score):
        return
    cdef const Column* column = &workspace.table.columns[search.best.column]
    cdef OrderedRows rows = plain_rows(search, child.payloads, child.size)
    # Only factors are summed in the order that a node inherits. Other tables keep rising rows, which suit the cache.
    cdef bint hands_down_order = needs_totals and workspace.table.rows.levels != NULL
    if not (column.levels or workspace.random_splits) and (
        hands_down_order or not read_sorted(search, workspace, search.best.column, start, &rows)
    ):
        rows = order_as_r(search, workspace, column, child.rows, child.payloads, child.size)
        if hands_down_order:
            gather_words(child.rows, workspace.space.ordered, child.size, search.chosen_rows)
            memcpy(child.rows, search.chosen_rows, child.size * sizeof(word))
            memcpy(child.payloads, rows.items, child.size * sizeof(word))
    if needs_score:
        score_best_exactly(search, rows)
        store_quad(child.totals, load_quad(search.left))
        for k in range(FEW_CLASSES, child.class_count):
            child.totals[k] = search.left[k]
    else:
        add_weights(search, rows, child.totals)


cdef inline void split_rows(
    Search* search, Workspace* workspace, NodeRows* children, int* present, bint needs_score
) noexcept nogil:
    """Fill in both children but for their lists, and give the number of classes that each holds."""
    cdef const NodeRows* node = &search.node
    cdef word* counts = <word*>search.right
    cdef NodeRows listed
    cdef int side, counted = children[1].size < children[0].size
    if node.lists != NULL:
        listed = children[counted]
        listed.payloads = node.lists + search.best.column * node.size + counted * children[0].size
        count_classes(search, &listed, NULL, search.draws, counts)
    else:
        partition(node.rows, workspace.goes_left, node.size, children[0].rows, children[1].rows)
        partition(node.payloads, workspace.goes_left, node.size, children[0].payloads, children[1].payloads)
        if node.class_count > MAX_MASKED_CLASSES:
            count_classes(search, children + counted, NULL, search.draws, counts)
        else:
            counted = 0
            count_classes(search, node, workspace.goes_left, search.draws, counts)
    for side in range(2):
        present[side] = describe_child(search, children + side, counts, side == counted)
    if not search.unit:
        sum_as_r(search, workspace, children, 0, present[0], needs_score and search.best.error)
        sum_as_r(search, workspace, children + 1, children[0].size, present[1], False)
    elif search.best.error:
        search.argmax.best = score_of_left_totals(search, children[0].totals)
