"""Permutation importance: what one tree loses on its out-of-bag rows when a column is shuffled."""
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from flarerf._core.memory cimport take
from flarerf._core.stream cimport Stream, pick
from flarerf._core.tree cimport Leaf, Tree
from flarerf._core.vector cimport word
from flarerf._core.walk cimport Shuffle, find_leaves
from flarerf._core.watch cimport note_work
from flarerf._core.workshop cimport Workshop

cdef struct Permuter:
    int classes            # 0 in regression
    int shuffles           # per column
    const int32_t* labels
    const double* y
    bint* used             # per column; all false between trees
    word* donors
    Leaf* leaves
    int64_t* class_rows    # per class, then overall: out-of-bag rows


cdef inline int make_permuter(Permuter* own, const Workshop* shop, list arena) except -1:
    own.used = <bint*>take(arena, shop.table.rows.width, sizeof(bint))
    own.donors = <word*>take(arena, shop.table.rows.count, sizeof(word))
    own.leaves = <Leaf*>take(arena, shop.table.rows.count, sizeof(Leaf))
    own.class_rows = <int64_t*>take(arena, own.classes + 1, sizeof(int64_t))
    return 0


cdef inline void list_used_columns(Permuter* own, Tree* tree, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(tree.size):
        own.used[tree.nodes[i].column] |= tree.nodes[i].jump != 0
    tree.used_count = 0
    for i in range(width):
        if own.used[i]:
            own.used[i] = False
            tree.used_columns[tree.used_count] = i
            tree.used_count += 1


cdef inline void shuffle_rows(word* rows, Py_ssize_t count, Stream* stream) noexcept nogil:
    cdef Py_ssize_t last, slot
    for last in range(count - 1, -1, -1):
        slot = pick(stream, last + 1)
        rows[last], rows[slot] = rows[slot], rows[last]


cdef inline void compare_classes(
    const Permuter* own, const Tree* tree, double* drops, double* row_drops
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int k, label, before, after
    memset(drops, 0, (own.classes + 1) * sizeof(double))
    if row_drops != NULL:
        memset(row_drops, 0, tree.out_of_bag_count * sizeof(double))
    for i in range(tree.out_of_bag_count):
        before, after = <int>tree.out_of_bag_leaves[i].value, <int>own.leaves[i].value
        if before != after:
            label = own.labels[tree.out_of_bag[i]]
            drops[label] += (before == label) - (after == label)
            if row_drops != NULL:
                row_drops[i] = -1 if after == label else 1
    for k in range(own.classes):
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
        permuted = 0
        for _ in range(own.shuffles):
            shuffle_rows(own.donors, count, &shop.stream)
            find_leaves(&shop.table.rows, tree.nodes, tree.out_of_bag, count, own.leaves, &shuffle)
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
