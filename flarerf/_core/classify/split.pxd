"""Carrying out the split that a search found: the children's class totals, and their rows."""
from libc.stdint cimport uint64_t

from flarerf._core.classify.entries cimport FEW_CLASSES, NUMBER_SHIFT, add_weights, row_shift
from flarerf._core.classify.scan cimport Search, copy_totals
from flarerf._core.partition cimport SMALL_SET, SMALL_SET_WORDS, Lanes, count_chosen, keep_members, toggle
from flarerf._core.table cimport Column
from flarerf._core.vector cimport (
    LANES, gather, lanes_above, lanes_in_set, load, load_quad, minimum, splat, store_quad, vectors_for, vint, word,
)


cdef inline void sum_children(
    const Search* search, const word* words, Py_ssize_t left_size, Py_ssize_t count, const double* before, double* left
) noexcept nogil:
    """Fill the left child's totals and, after them, the right child's. `words` are in that order too."""
    cdef double* right = left + search.stride
    cdef int k
    if not search.whole:
        if search.cursor == words and search.passed == left_size:  # scoring this gap summed them
            copy_totals(left, search.left, search.stride)
        else:
            copy_totals(left, NULL, search.stride)
            add_weights(search.entries, words, left_size, left)
        copy_totals(right, NULL, search.stride)
        add_weights(search.entries, words + left_size, count - left_size, right)
        return
    if before == NULL and 2 * left_size > count:  # sum the smaller side
        left, right = right, left
        words += left_size
        left_size = count - left_size
    copy_totals(left, before, search.stride)
    add_weights(search.entries, words, left_size, left)
    store_quad(right, load_quad(search.totals) - load_quad(left))
    for k in range(FEW_CLASSES, search.stride):
        right[k] = search.totals[k] - left[k]


cdef inline void deal_presorted(const Search* search, const word* block, word* left, word* right) noexcept nogil:
    """Every list of the block keeps the same number of rows, so all are dealt in one sweep."""
    cdef word members[SMALL_SET_WORDS]
    cdef bint list_right = 2 * search.left_size > search.size  # list the smaller side
    cdef const word* listed = search.leader.entries + list_right * search.left_size
    cdef Py_ssize_t i
    for i in range(SMALL_SET_WORDS):
        members[i] = 0u - <word>list_right
    for i in range(min(search.left_size, search.size - search.left_size)):
        toggle(members, (listed[i] >> NUMBER_SHIFT) % SMALL_SET)
    keep_members(
        block, search.size * search.entries.lists, NUMBER_SHIFT, members, search.entries.bag_rows, NULL, left, right
    )


cdef inline Py_ssize_t choose_left_by_key(
    const Search* search, const Column* column, const word* block, word last_row, Lanes* chosen
) noexcept nogil:
    """Returns how many rows go left."""
    cdef Py_ssize_t i
    cdef int shift = row_shift(search.entries)
    cdef word levels[SMALL_SET_WORDS]
    cdef word first_right = 0
    cdef vint keys
    if column.levels:
        for i in range(SMALL_SET_WORDS):
            levels[i] = <uint64_t>search.value >> 32 * (i % 2)
    else:
        first_right = search.leader.entries[search.left_size] >> search.entries.key_shift
    for i in range(vectors_for(search.size)):
        keys = gather(column.keys, minimum(load(block + i * LANES) >> shift, splat(last_row)))
        chosen[i] = lanes_in_set(keys, levels, 256) if column.levels else lanes_above(splat(first_right), keys)
    return count_chosen(chosen, search.size)


cdef inline void copy_rows(const word* words, Py_ssize_t count, word mask, word* rows) noexcept nogil:
    cdef Py_ssize_t i
    if rows != NULL:
        for i in range(count):
            rows[i] = words[i] & mask
