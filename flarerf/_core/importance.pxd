"""Permutation importance: what one tree loses on its out-of-bag rows when a column is shuffled.

A shuffle can move a row only from the first split on that column that the row meets, so it starts again there.
"""
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from flarerf._core.memory cimport allocate, doubles_of, int32s_of
from flarerf._core.profiler cimport note_work
from flarerf._core.stream cimport Stream, pick
from flarerf._core.traverse.per_row cimport CURSORS, Cursor, Shuffle, advance_to_leaves
from flarerf._core.tree cimport Leaf, Node, Tree
from flarerf._core.vector cimport word
from flarerf._core.workspace cimport Workspace

# The out-of-bag rows that pass through a node: a range of `Permuter.slots`.
cdef struct NodeSlots:
    int32_t start
    int32_t count
    int32_t next_split  # The next node that splits on the same column, or -1.

cdef struct Permuter:
    int classes            # It is 0 in regression.
    int shuffles           # How often each column is shuffled.
    const int32_t* labels
    const double* y
    int32_t* first_split   # Per column, its first split plus 1. All are 0 between trees.
    NodeSlots* node_slots    # Per node.
    word* slots            # Places among the out-of-bag rows, leaf after leaf from left to right.
    Cursor* starts           # The rows that the column at hand can move.
    Py_ssize_t start_count
    word* marks            # Per slot, the last column that could move it, plus 1.
    word* donors
    Leaf* leaves
    int64_t* class_rows    # The out-of-bag rows by class, and then overall.
    int64_t* lost          # Per class, the right answers that a shuffle lost.


cdef inline int make_permuter(Permuter* self, const Workspace* workspace, object plan, list arena) except -1:
    self.classes, self.shuffles = plan.class_count, plan.shuffles
    if not self.shuffles:
        return 0
    self.labels = int32s_of(plan.y if self.classes else None, len(plan.x))
    self.y = doubles_of(None if self.classes else plan.y, len(plan.x))
    self.first_split = <int32_t*>allocate(arena, workspace.table.rows.width, sizeof(int32_t))
    self.node_slots = <NodeSlots*>allocate(arena, workspace.node_limit + 1, sizeof(NodeSlots))
    self.slots = <word*>allocate(arena, workspace.table.rows.count, sizeof(word))
    self.marks = <word*>allocate(arena, workspace.table.rows.count, sizeof(word))
    self.starts = <Cursor*>allocate(arena, workspace.table.rows.count, sizeof(Cursor))
    self.donors = <word*>allocate(arena, workspace.table.rows.count, sizeof(word))
    self.leaves = <Leaf*>allocate(arena, workspace.table.rows.count, sizeof(Leaf))
    self.class_rows = <int64_t*>allocate(arena, self.classes + 1, sizeof(int64_t))
    self.lost = <int64_t*>allocate(arena, self.classes, sizeof(int64_t))
    return 0


cdef inline void list_used_columns(Permuter* self, Tree* tree, Py_ssize_t width) noexcept nogil:
    """This also chains each column's splits, parents before children."""
    cdef Py_ssize_t i
    for i in range(tree.size - 1, -1, -1):
        self.node_slots[i].next_split = self.first_split[tree.nodes[i].column] - 1
        self.first_split[tree.nodes[i].column] = i + 1 if tree.nodes[i].jump else self.node_slots[i].next_split + 1
    tree.used_count = 0
    for i in range(width):
        tree.used_columns[tree.used_count] = i
        tree.used_count += self.first_split[i] > 0


cdef inline void group_slots_by_node(Permuter* self, const Tree* tree) noexcept nogil:
    cdef NodeSlots* node_slots = self.node_slots
    cdef Py_ssize_t i, left
    cdef NodeSlots* leaf
    for i in range(tree.size):
        node_slots[i].count = 0
    for i in range(tree.out_of_bag_count):
        node_slots[tree.out_of_bag_leaves[i] - tree.nodes].count += 1
        self.marks[i] = 0
    for i in range(tree.size - 1, -1, -1):
        left = i + tree.nodes[i].jump
        node_slots[i].count += (node_slots[left].count + node_slots[left + 1].count) * (left > i)
    node_slots[0].start = 0
    for i in range(tree.size):
        if tree.nodes[i].jump:
            left = i + tree.nodes[i].jump
            node_slots[left].start = node_slots[i].start
            node_slots[left + 1].start = node_slots[i].start + node_slots[left].count
    for i in range(tree.out_of_bag_count):
        leaf = node_slots + (tree.out_of_bag_leaves[i] - tree.nodes)
        self.slots[leaf.start] = i
        leaf.start += 1  # Only the splits need their start later.


cdef inline void list_starts(Permuter* self, const Tree* tree, word column) noexcept nogil:
    cdef Py_ssize_t i, node = self.first_split[column] - 1, count = 0
    cdef NodeSlots through
    cdef word slot
    self.first_split[column] = 0
    while node >= 0:
        through = self.node_slots[node]
        if through.count and self.marks[self.slots[through.start]] != column + 1:
            for i in range(through.count):
                slot = self.slots[through.start + i]
                self.marks[slot] = column + 1
                self.starts[count + i] = Cursor(tree.nodes + node, tree.out_of_bag[slot], slot)
            count += through.count
        node = through.next_split
    self.start_count = count


cdef inline void traverse_shuffled(Permuter* self, const Workspace* workspace, const Shuffle* shuffle) noexcept nogil:
    cdef Cursor cursors[CURSORS]
    cdef Py_ssize_t first = 0, size
    while first < self.start_count:
        size = min(self.start_count - first, <Py_ssize_t>CURSORS)
        memcpy(cursors, self.starts + first, size * sizeof(Cursor))
        advance_to_leaves(&workspace.table.rows, cursors, size, self.leaves, shuffle)
        first += size


cdef inline void shuffle_rows(word* rows, Py_ssize_t count, Stream* stream) noexcept nogil:
    cdef Py_ssize_t last, slot
    for last in range(count - 1, -1, -1):
        slot = pick(stream, last + 1)
        rows[last], rows[slot] = rows[slot], rows[last]


cdef inline void compare_classes(
    const Permuter* self, const Tree* tree, double* drops, double* row_drops
) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef int k, label, before, after
    memset(self.lost, 0, self.classes * sizeof(int64_t))
    if row_drops != NULL:
        memset(row_drops, 0, tree.out_of_bag_count * sizeof(double))
    for j in range(self.start_count):
        i = self.starts[j].slot
        before, after = <int>tree.out_of_bag_leaves[i].value, <int>self.leaves[i].value
        label = self.labels[self.starts[j].row]
        self.lost[label] += (before == label) - (after == label)
        if row_drops != NULL and before != after:
            row_drops[i] = -1 if after == label else 1
    drops[self.classes] = 0
    for k in range(self.classes):
        drops[k] = self.lost[k]
        drops[self.classes] += drops[k]
    for k in range(self.classes + 1):
        drops[k] /= max(self.class_rows[k], 1)


cdef inline double squared_error(Leaf leaf, double y) noexcept nogil:
    return (leaf.value - y) * (leaf.value - y)


cdef inline int measure_drops(Permuter* self, Workspace* workspace, Tree* tree) except -1 nogil:
    cdef Py_ssize_t used, i, count = tree.out_of_bag_count
    cdef Shuffle shuffle = Shuffle(0, self.donors)
    cdef double* row_drops = tree.row_drops
    cdef double original = 0, permuted, y, error
    list_used_columns(self, tree, workspace.table.rows.width)
    group_slots_by_node(self, tree)
    memset(self.class_rows, 0, self.classes * sizeof(int64_t))
    self.class_rows[self.classes] = count
    for i in range(count):
        if self.classes:
            self.class_rows[self.labels[tree.out_of_bag[i]]] += 1
        else:
            original += squared_error(tree.out_of_bag_leaves[i], self.y[tree.out_of_bag[i]])
    for used in range(tree.used_count):
        shuffle.column = tree.used_columns[used]
        memcpy(self.donors, tree.out_of_bag, count * sizeof(word))
        list_starts(self, tree, shuffle.column)
        if not self.classes:
            memcpy(self.leaves, tree.out_of_bag_leaves, count * sizeof(Leaf))
        permuted = 0
        for _ in range(self.shuffles):
            shuffle_rows(self.donors, count, &workspace.stream)
            traverse_shuffled(self, workspace, &shuffle)
            if self.classes:
                compare_classes(self, tree, tree.drops + used * (self.classes + 1), row_drops)
            else:
                for i in range(count):
                    y = self.y[tree.out_of_bag[i]]
                    error = squared_error(self.leaves[i], y)
                    permuted += error
                    if row_drops != NULL:
                        row_drops[i] = (error - squared_error(tree.out_of_bag_leaves[i], y)) / self.shuffles
            if row_drops != NULL:
                row_drops += count
            note_work(&workspace.profiler, 8 * count + 16)
        if not self.classes:
            tree.drops[used] = (permuted / self.shuffles - original) / count
    return 0
