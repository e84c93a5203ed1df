"""Routing many rows through a small tree without walking: every split is tried on a block of rows at once.

Each row's value is replaced by its 16-bit place in the column's order, so one instruction settles many
rows. The tree becomes a list of steps, children before parents, on a stack whose top stays in registers:
it holds, for each row, the leaf that the row would reach from the subtree in hand.
"""
from libc.stdint cimport int16_t

from flarerf._core.memory cimport take
from flarerf._core.table cimport Rows, SortSpace, cell, make_sort_space, sort_column
from flarerf._core.tree cimport Leaf, Node
from flarerf._core.vector cimport LANES, halves_less, load, splat, store, vint, word

cdef enum:
    BLOCK_VECTORS = 8
    MAX_BLOCK = 256  # rows in a block on the widest path
    MIN_SWEPT_ROWS = 256
    MAX_SWEPT_ROWS = 32000
    MAX_SWEPT_NODES = 1024

# What a split's children are. The top of the stack is always one of them.
cdef enum Children:
    TWO_LEAVES  # the left one is pushed first
    RIGHT_LEAF
    LEFT_LEAF
    NO_LEAF

cdef struct Step:
    const Node* split
    Py_ssize_t column_start
    word first_right  # the lowest place that goes right
    word left_child
    Children children

cdef struct Sweep:
    Py_ssize_t rows
    Py_ssize_t stride  # from one column to the next
    double* values    # column after column, sorted
    int16_t* places   # column after column, by row
    int16_t* stack
    Step* steps       # of the tree in hand
    Py_ssize_t step_count
    SortSpace space
    word* order


cdef inline int make_sweep(Sweep* sweep, const Rows* rows, list arena) except -1:
    sweep.rows = rows.count
    sweep.stride = (rows.count // MAX_BLOCK + 1) * MAX_BLOCK + 32  # aligned, but not all in one cache set
    sweep.values = <double*>take(arena, sweep.stride * rows.width, sizeof(double))
    sweep.places = <int16_t*>take(arena, sweep.stride * rows.width, sizeof(int16_t))
    sweep.stack = <int16_t*>take(arena, MAX_SWEPT_NODES // 2 * MAX_BLOCK, sizeof(int16_t))
    sweep.steps = <Step*>take(arena, MAX_SWEPT_NODES, sizeof(Step))
    sweep.order = <word*>take(arena, rows.count, sizeof(word))
    return make_sort_space(&sweep.space, rows.count, arena)


cdef inline void place_rows(Sweep* sweep, const Rows* rows) noexcept nogil:
    cdef Py_ssize_t column, i
    for column in range(rows.width):
        sort_column(rows, column, sweep.order, &sweep.space)
        for i in range(rows.count):
            sweep.values[column * sweep.stride + i] = cell(rows, sweep.order[i], column)
            sweep.places[column * sweep.stride + sweep.order[i]] = i


cdef inline Py_ssize_t block_rows() noexcept nogil:
    return BLOCK_VECTORS * 2 * LANES


cdef inline void list_steps(Sweep* sweep, const Node* root, const Node* split) noexcept nogil:
    cdef const Node* left = split + split.jump
    cdef Children children = TWO_LEAVES
    if left[0].jump:
        list_steps(sweep, root, left)
        children = RIGHT_LEAF
    if left[1].jump:
        list_steps(sweep, root, left + 1)
        children = NO_LEAF if left[0].jump else LEFT_LEAF
    sweep.steps[sweep.step_count] = Step(split, split.column * sweep.stride, 0, left - root, children)
    sweep.step_count += 1


cdef inline void take_tree(Sweep* sweep, const Node* root) noexcept nogil:
    """The tree must be a true one, in which no two splits share a child."""
    cdef Py_ssize_t i, half, span = sweep.rows + 1
    cdef Step* step
    cdef double value
    sweep.step_count = 0
    if root.jump:
        list_steps(sweep, root, root)
    while span > 1:  # all the binary searches advance together
        half = span // 2
        for i in range(sweep.step_count):
            step = sweep.steps + i
            value = sweep.values[step.column_start + step.first_right + half - 1]
            step.first_right += half * (value <= step.split.value)
        span -= half


cdef inline vint choose(const int16_t* places, vint first_right, vint left, vint right) noexcept nogil:
    return right ^ ((left ^ right) & halves_less(load(places), first_right))


cdef inline void sweep_block(const Sweep* sweep, const Node* root, Py_ssize_t first_row, Leaf* leaves) noexcept nogil:
    """Find the leaves of a block of rows; those past the last row are of no use."""
    cdef vint top[BLOCK_VECTORS]
    cdef vint first_right, left, right
    cdef int16_t* stack = sweep.stack
    cdef const int16_t* places
    cdef const Step* step
    cdef Py_ssize_t s, i, width = 2 * LANES
    for i in range(BLOCK_VECTORS):
        top[i] = splat(0)
    for s in range(sweep.step_count):
        step = sweep.steps + s
        places = sweep.places + step.column_start + first_row
        first_right = splat(step.first_right * 0x10001u)
        left = splat(step.left_child * 0x10001u)
        right = left + 0x10001u
        if step.children == TWO_LEAVES:
            for i in range(BLOCK_VECTORS):
                store(stack + i * width, top[i])
                top[i] = choose(places + i * width, first_right, left, right)
            stack += block_rows()
        elif step.children == RIGHT_LEAF:
            for i in range(BLOCK_VECTORS):
                top[i] = choose(places + i * width, first_right, top[i], right)
        elif step.children == LEFT_LEAF:
            for i in range(BLOCK_VECTORS):
                top[i] = choose(places + i * width, first_right, left, top[i])
        else:
            stack -= block_rows()
            for i in range(BLOCK_VECTORS):
                top[i] = choose(places + i * width, first_right, load(stack + i * width), top[i])
    for i in range(BLOCK_VECTORS):
        store(stack + i * width, top[i])
    for i in range(block_rows()):
        leaves[i] = root + stack[i]
