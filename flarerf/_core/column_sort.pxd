"""Sorting a small node by LANES columns at once, one column to a lane.

Each of the node's rows is one vector of ranks, read from the table's row-major copy. A sorting network over
those vectors sorts every lane, with no branch and no move between lanes.
Blocks of rows get Batcher's odd-even merge sort, and are joined by bitonic merges.
"""
from flarerf._core.vector cimport LANES, load, maximum, minimum, specialised, splat, store, vectors_for, vint, word

cdef enum:
    MAX_NETWORK_ROWS = 256
    BLOCK = 16    # This many rows are sorted or merged in registers.
    TAG_BITS = 8  # A sorted item is a rank above a tag that stands for its row.

    # These are rough costs in processor cycles, measured with AVX-512. They choose routes, and never a result.
    CYCLES_ACROSS = 30       # To sort and score one row in a vector of columns.
    CYCLES_PER_COLUMN = 300  # To search one column on its own, apart from its rows.
    CYCLES_COUNTED = 3       # For each of its rows, if it has few values.
    CYCLES_SORTED = 11       # For each of its rows, if it has many.


cdef inline Py_ssize_t rows_worth_sorting_across(
    Py_ssize_t columns, int mtry, Py_ssize_t numeric, Py_ssize_t many_valued
) noexcept nogil:
    """Up to this size, scoring all of a node's columns at once is quicker than scoring `mtry` one by one."""
    cdef double drawn = <double>mtry / columns
    cdef double across = CYCLES_ACROSS * (2 if LANES == 4 else 1)  # Plain C lacks a vector minimum and maximum.
    cdef double saved = drawn * numeric * <double>CYCLES_PER_COLUMN
    cdef double extra_per_row = vectors_for(columns) * across - drawn * (
        many_valued * <double>CYCLES_SORTED + (numeric - many_valued) * <double>CYCLES_COUNTED
    )
    return <Py_ssize_t>min(saved / max(extra_per_row, 1.0), <double>MAX_NETWORK_ROWS)


cdef inline specialised order_two(vint* low, vint* high) noexcept nogil:
    low[0], high[0] = minimum(low[0], high[0]), maximum(low[0], high[0])


# Each of these merges two sorted halves of the vectors v[0], v[step], v[2 * step] and so on.

cdef inline specialised merge_4(vint* v, int step) noexcept nogil:
    order_two(v, v + 2 * step)
    order_two(v + step, v + 3 * step)
    finish_merge(v, step, 4)


cdef inline specialised merge_8(vint* v, int step) noexcept nogil:
    merge_4(v, 2 * step)
    merge_4(v + step, 2 * step)
    finish_merge(v, step, 8)


cdef inline specialised merge_16(vint* v, int step) noexcept nogil:
    merge_8(v, 2 * step)
    merge_8(v + step, 2 * step)
    finish_merge(v, step, 16)


cdef inline specialised finish_merge(vint* v, int step, int count) noexcept nogil:
    cdef int i
    for i in range(1, count // 2):
        order_two(v + (2 * i - 1) * step, v + 2 * i * step)


cdef inline specialised sort_4(vint* v) noexcept nogil:
    order_two(v, v + 1)
    order_two(v + 2, v + 3)
    merge_4(v, 1)


cdef inline specialised sort_8(vint* v) noexcept nogil:
    sort_4(v)
    sort_4(v + 4)
    merge_8(v, 1)


cdef inline specialised sort_block(
    const word* ranks, const word* row_starts, const word* tags, word* ordered, int size
) noexcept nogil:
    """Sort 4, 8 or 16 rows in registers."""
    cdef vint v[16]
    cdef int i
    for i in range(size):
        v[i] = (load(ranks + row_starts[i]) << <int>TAG_BITS) | tags[i]
    if size == 4:
        sort_4(v)
    else:
        sort_8(v)
    if size == 16:
        sort_8(v + 8)
        merge_16(v, 1)
    for i in range(size):
        store(ordered + i * LANES, v[i])


cdef inline specialised order_halves(vint* v, int size) noexcept nogil:
    cdef int i
    for i in range(size // 2):
        order_two(v + i, v + i + size // 2)


cdef inline specialised sort_bitonic_8(vint* v) noexcept nogil:
    cdef int i
    order_halves(v, 8)
    for i in range(2):
        order_halves(v + 4 * i, 4)
    for i in range(4):
        order_halves(v + 2 * i, 2)


cdef inline void merge_blocks(vint* rows, Py_ssize_t blocks) noexcept nogil:
    """Every exchange of this network ascends, so blocks past the end can be left out."""
    cdef Py_ssize_t run = 1, step, block, i
    cdef vint v[BLOCK]
    while run < blocks:
        block = run
        while block < blocks:
            for i in range(BLOCK):
                order_two(rows + (block ^ (2 * run - 1)) * BLOCK + (BLOCK - 1 - i), rows + block * BLOCK + i)
            block = (block + 1) | run
        step = run // 2
        while step:
            block = step
            while block < blocks:
                for i in range(BLOCK):
                    order_two(rows + (block - step) * BLOCK + i, rows + block * BLOCK + i)
                block = (block + 1) | step
            step //= 2
        # A last run without a partner is in order already.
        for block in range(blocks if (blocks - 1) & run else (blocks - 1) & -run):
            for i in range(BLOCK):
                v[i] = load(rows + block * BLOCK + i)
            order_halves(v, BLOCK)
            sort_bitonic_8(v)
            sort_bitonic_8(v + 8)
            for i in range(BLOCK):
                store(rows + block * BLOCK + i, v[i])
        run *= 2


cdef inline void pad_to_block(word* row_starts, word* tags, Py_ssize_t size) noexcept nogil:
    """Add rows that sort last. This needs the lanes past `size` in the last vector to be such rows already."""
    cdef Py_ssize_t i
    for i in range(vectors_for(size), vectors_for((size + BLOCK - 1) & -BLOCK)):
        store(tags + i * LANES, splat(0xffffffffu))
        store(row_starts + i * LANES, splat(0))


cdef inline void sort_across_columns(
    const word* ranks, const word* row_starts, const word* tags, Py_ssize_t size, word* ordered
) noexcept nogil:
    """Fill `ordered`, which must be aligned, with a vector for each row, up to the end of a block.

    `ranks` points at the first of the columns in the table's first row, and `row_starts` count from there.
    """
    cdef Py_ssize_t i, blocks = (size + BLOCK - 1) // BLOCK
    if size <= 4:
        sort_block(ranks, row_starts, tags, ordered, 4)
    elif size <= 8:
        sort_block(ranks, row_starts, tags, ordered, 8)
    else:
        for i in range(blocks):
            sort_block(ranks, row_starts + BLOCK * i, tags + BLOCK * i, ordered + BLOCK * i * LANES, BLOCK)
        merge_blocks(<vint*>ordered, blocks)
