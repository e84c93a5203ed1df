"""Permutation importance: what one tree loses on its out-of-bag rows when a column is shuffled.

A shuffle can move a row only from the first split on that column that the row meets, so walks start there.
"""
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from flarerf._core.memory cimport take
from flarerf._core.stream cimport Stream, pick
from flarerf._core.tree cimport Leaf, Node, Tree
from flarerf._core.vector cimport word
from flarerf._core.walk cimport WALKS, Shuffle, Walk, finish_walks
from flarerf._core.watch cimport note_work
from flarerf._core.workshop cimport Workshop

# The out-of-bag rows that pass through a node: a stretch of `Permuter.slots`.
cdef struct Passage:
    int32_t start
    int32_t count
    int32_t next_split  # the next node that splits on the same column, or -1

cdef struct Permuter:
    int classes            # 0 in regression
    int shuffles           # per column
    const int32_t* labels
    const double* y
    int32_t* first_split   # per column: its first node, plus 1; all 0 between trees
    Passage* passages      # per node
    word* slots            # places among the out-of-bag rows, leaf after leaf from left to right
    Walk* starts           # of the rows that the column in hand can move
    Py_ssize_t start_count
    word* marks            # per slot: the last column, plus 1, that could move it
    word* donors
    Leaf* leaves
    int64_t* class_rows    # per class, then overall: out-of-bag rows
    int64_t* lost          # per class: right answers


cdef inline int make_permuter(Permuter* own, const Workshop* shop, list arena) except -1:
    own.first_split = <int32_t*>take(arena, shop.table.rows.width, sizeof(int32_t))
    own.passages = <Passage*>take(arena, shop.node_limit, sizeof(Passage))
    own.slots = <word*>take(arena, shop.table.rows.count, sizeof(word))
    own.marks = <word*>take(arena, shop.table.rows.count, sizeof(word))
    own.starts = <Walk*>take(arena, shop.table.rows.count, sizeof(Walk))
    own.donors = <word*>take(arena, shop.table.rows.count, sizeof(word))
    own.leaves = <Leaf*>take(arena, shop.table.rows.count, sizeof(Leaf))
    own.class_rows = <int64_t*>take(arena, own.classes + 1, sizeof(int64_t))
    own.lost = <int64_t*>take(arena, own.classes, sizeof(int64_t))
    return 0


cdef inline void list_used_columns(Permuter* own, Tree* tree, Py_ssize_t width) noexcept nogil:
    """Also chains each column's splits, parents before children."""
    cdef Py_ssize_t i
    for i in range(tree.size - 1, -1, -1):
        own.passages[i].next_split = own.first_split[tree.nodes[i].column] - 1
        own.first_split[tree.nodes[i].column] = i + 1 if tree.nodes[i].jump else own.passages[i].next_split + 1
    tree.used_count = 0
    for i in range(width):
        tree.used_columns[tree.used_count] = i
        tree.used_count += own.first_split[i] > 0


cdef inline void trace_passages(Permuter* own, const Tree* tree) noexcept nogil:
    cdef Passage* passages = own.passages
    cdef Py_ssize_t i, left
    cdef Passage* leaf
    for i in range(tree.size):
        passages[i].count = 0
    for i in range(tree.out_of_bag_count):
        passages[tree.out_of_bag_leaves[i] - tree.nodes].count += 1
        own.marks[i] = 0
    for i in range(tree.size - 1, -1, -1):
        left = i + tree.nodes[i].jump
        passages[i].count += (passages[left].count + passages[left + 1].count) * (left > i)
    passages[0].start = 0
    for i in range(tree.size):
        if tree.nodes[i].jump:
            left = i + tree.nodes[i].jump
            passages[left].start = passages[i].start
            passages[left + 1].start = passages[i].start + passages[left].count
    for i in range(tree.out_of_bag_count):
        leaf = passages + (tree.out_of_bag_leaves[i] - tree.nodes)
        own.slots[leaf.start] = i
        leaf.start += 1  # only splits need theirs later


cdef inline void list_starts(Permuter* own, const Tree* tree, word column) noexcept nogil:
    cdef Py_ssize_t i, node = own.first_split[column] - 1, count = 0
    cdef Passage passage
    cdef word slot
    own.first_split[column] = 0
    while node >= 0:
        passage = own.passages[node]
        if passage.count and own.marks[own.slots[passage.start]] != column + 1:
            for i in range(passage.count):
                slot = own.slots[passage.start + i]
                own.marks[slot] = column + 1
                own.starts[count + i] = Walk(tree.nodes + node, tree.out_of_bag[slot], slot)
            count += passage.count
        node = passage.next_split
    own.start_count = count


cdef inline void walk_shuffled(Permuter* own, const Workshop* shop, const Shuffle* shuffle) noexcept nogil:
    cdef Walk walks[WALKS]
    cdef Py_ssize_t first = 0, size
    while first < own.start_count:
        size = min(own.start_count - first, <Py_ssize_t>WALKS)
        memcpy(walks, own.starts + first, size * sizeof(Walk))
        finish_walks(&shop.table.rows, walks, size, own.leaves, shuffle)
        first += size


cdef inline void shuffle_rows(word* rows, Py_ssize_t count, Stream* stream) noexcept nogil:
    cdef Py_ssize_t last, slot
    for last in range(count - 1, -1, -1):
        slot = pick(stream, last + 1)
        rows[last], rows[slot] = rows[slot], rows[last]


cdef inline void compare_classes(
    const Permuter* own, const Tree* tree, double* drops, double* row_drops
) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef int k, label, before, after
    memset(own.lost, 0, own.classes * sizeof(int64_t))
    if row_drops != NULL:
        memset(row_drops, 0, tree.out_of_bag_count * sizeof(double))
    for j in range(own.start_count):
        i = own.starts[j].slot
        before, after = <int>tree.out_of_bag_leaves[i].value, <int>own.leaves[i].value
        label = own.labels[own.starts[j].row]
        own.lost[label] += (before == label) - (after == label)
        if row_drops != NULL and before != after:
            row_drops[i] = -1 if after == label else 1
    drops[own.classes] = 0
    for k in range(own.classes):
        drops[k] = own.lost[k]
        drops[own.classes] += drops[k]
    for k in range(own.classes + 1):
        drops[k] /= max(own.class_rows[k], 1)


cdef inline double squared_error(Leaf leaf, double y) noexcept nogil:
    return (leaf.value - y) * (leaf.value - y)


cdef inline int measure_drops(Permuter* own, Workshop* shop, Tree* tree) except -1 nogil:
    cdef Py_ssize_t used, i, count = tree.out_of_bag_count
    cdef Shuffle shuffle = Shuffle(0, own.donors)
    cdef double* row_drops = tree.row_drops
    cdef double original = 0, permuted, y, error
    list_used_columns(own, tree, shop.table.rows.width)
    trace_passages(own, tree)
    memset(own.class_rows, 0, own.classes * sizeof(int64_t))
    own.class_rows[own.classes] = count
    for i in range(count):
        if own.classes:
            own.class_rows[own.labels[tree.out_of_bag[i]]] += 1
        else:
            original += squared_error(tree.out_of_bag_leaves[i], own.y[tree.out_of_bag[i]])
    for used in range(tree.used_count):
        shuffle.column = tree.used_columns[used]
        memcpy(own.donors, tree.out_of_bag, count * sizeof(word))
        list_starts(own, tree, shuffle.column)
        if not own.classes:
            memcpy(own.leaves, tree.out_of_bag_leaves, count * sizeof(Leaf))
        permuted = 0
        for _ in range(own.shuffles):
            shuffle_rows(own.donors, count, &shop.stream)
            walk_shuffled(own, shop, &shuffle)
            if own.classes:
                compare_classes(own, tree, tree.drops + used * (own.classes + 1), row_drops)
            else:
                for i in range(count):
                    y = own.y[tree.out_of_bag[i]]
                    error = squared_error(own.leaves[i], y)
                    permuted += error
                    if row_drops != NULL:
                        row_drops[i] = (error - squared_error(tree.out_of_bag_leaves[i], y)) / own.shuffles
            if row_drops != NULL:
                row_drops += count
            note_work(&shop.watch, 8 * count + 16)
        if not own.classes:
            tree.drops[used] = (permuted / own.shuffles - original) / count
    return 0
