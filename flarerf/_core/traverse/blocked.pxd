"""Blocked traversal, for many rows and a small tree: every split is tried on a block of rows at once.

Each row's value is replaced by its 16-bit place in the column's order, so one instruction settles many
rows. The tree becomes a list of steps, children before parents, on a stack whose top stays in registers:
it holds, for each row, the leaf that the row would reach from the subtree at hand.
"""
from libc.stdint cimport int16_t

from flarerf._core.memory cimport allocate
from flarerf._core.ranking cimport READ_TOGETHER, Ranker, make_ranker, read_column, sort_column
from flarerf._core.sort cimport SortSpace, make_sort_space
from flarerf._core.table cimport Rows, cell
from flarerf._core.tree cimport Leaf, Node
from flarerf._core.vector cimport LANES, halves_less, load, splat, store, vint, word

cdef enum:
    BLOCK_VECTORS = 8
    MAX_BLOCK = 256  # A block has this many rows on the widest vector path.
    MIN_BLOCKED_ROWS = 256
    MAX_BLOCKED_ROWS = 32000
    MAX_BLOCKED_NODES = 1024

# What a split's children are. The top of the stack is always one of them.
cdef enum Children:
    TWO_LEAVES  # The left one is pushed first.
    RIGHT_LEAF
    LEFT_LEAF
    NO_LEAF

cdef struct Step:
    const Node* split
    Py_ssize_t column_start
    word first_right  # The lowest place that goes right.
    word left_child
    Children children

cdef struct Blocked:
    Py_ssize_t rows
    Py_ssize_t stride  # The distance from one column to the next.
    double* values    # Column after column, its values in order.
    int16_t* places   # Column after column, each row's place in that order.
    int16_t* stack
    Step* steps       # The steps of the tree at hand.
    Py_ssize_t step_count
    SortSpace space
    Ranker ranker


cdef inline int make_blocked(Blocked* self, const Rows* rows, list arena) except -1:
    self.rows = rows.count
    # Columns are aligned, but do not all fall in one set of the cache.
    self.stride = (rows.count // MAX_BLOCK + 1) * MAX_BLOCK + 32
    self.values = <double*>allocate(arena, self.stride * rows.width, sizeof(double))
    self.places = <int16_t*>allocate(arena, self.stride * rows.width, sizeof(int16_t))
    self.stack = <int16_t*>allocate(arena, MAX_BLOCKED_NODES // 2 * MAX_BLOCK, sizeof(int16_t))
    self.steps = <Step*>allocate(arena, MAX_BLOCKED_NODES, sizeof(Step))
    make_ranker(&self.ranker, rows.count, &self.space, arena)
    return make_sort_space(&self.space, rows.count, arena)


cdef inline void place_rows(Blocked* self, const Rows* rows) noexcept nogil:
    cdef Py_ssize_t column, i
    for column in range(rows.width):
        read_column(&self.ranker, rows, column, column % READ_TOGETHER)
        sort_column(&self.ranker, rows.count)
        for i in range(rows.count):
            self.values[column * self.stride + i] = cell(rows, self.ranker.order[i], column)
            self.places[column * self.stride + self.ranker.order[i]] = i


cdef inline Py_ssize_t block_rows() noexcept nogil:
    return BLOCK_VECTORS * 2 * LANES


cdef inline void list_steps(Blocked* self, const Node* root, const Node* split) noexcept nogil:
    cdef const Node* left = split + split.jump
    cdef Children children = TWO_LEAVES
    if left[0].jump:
        list_steps(self, root, left)
        children = RIGHT_LEAF
    if left[1].jump:
        list_steps(self, root, left + 1)
        children = NO_LEAF if left[0].jump else LEFT_LEAF
    self.steps[self.step_count] = Step(split, split.column * self.stride, 0, left - root, children)
    self.step_count += 1


cdef inline void load_tree(Blocked* self, const Node* root) noexcept nogil:
    """The tree must be a true one, in which no two splits share a child."""
    cdef Py_ssize_t i, half, span = self.rows + 1
    cdef Step* step
    cdef double value
    self.step_count = 0
    if root.jump:
        list_steps(self, root, root)
    while span > 1:  # The binary searches of all splits advance together.
        half = span // 2
        for i in range(self.step_count):
            step = self.steps + i
            value = self.values[step.column_start + step.first_right + half - 1]
            step.first_right += half * (value <= step.split.value)
        span -= half


cdef inline vint choose_side(const int16_t* places, vint first_right, vint left, vint right) noexcept nogil:
    return right ^ ((left ^ right) & halves_less(load(places), first_right))


cdef inline void traverse_block(
    const Blocked* self, const Node* root, Py_ssize_t first_row, Leaf* leaves
) noexcept nogil:
    """Find the leaves of a block of rows. Those past the table's last row mean nothing."""
    cdef vint top[BLOCK_VECTORS]
    cdef vint first_right, left, right
    cdef int16_t* stack = self.stack
    cdef const int16_t* places
    cdef const Step* step
    cdef Py_ssize_t s, i, width = 2 * LANES
    for i in range(BLOCK_VECTORS):
        top[i] = splat(0)
    for s in range(self.step_count):
        step = self.steps + s
        places = self.places + step.column_start + first_row
        first_right = splat(step.first_right * 0x10001u)
        left = splat(step.left_child * 0x10001u)
        right = left + 0x10001u
        if step.children == TWO_LEAVES:
            for i in range(BLOCK_VECTORS):
                store(stack + i * width, top[i])
                top[i] = choose_side(places + i * width, first_right, left, right)
            stack += block_rows()
        elif step.children == RIGHT_LEAF:
            for i in range(BLOCK_VECTORS):
                top[i] = choose_side(places + i * width, first_right, top[i], right)
        elif step.children == LEFT_LEAF:
            for i in range(BLOCK_VECTORS):
                top[i] = choose_side(places + i * width, first_right, left, top[i])
        else:
            stack -= block_rows()
            for i in range(BLOCK_VECTORS):
                top[i] = choose_side(places + i * width, first_right, load(stack + i * width), top[i])
    for i in range(BLOCK_VECTORS):
        store(stack + i * width, top[i])
    for i in range(block_rows()):
        leaves[i] = root + stack[i]
