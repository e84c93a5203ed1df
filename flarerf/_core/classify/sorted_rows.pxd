"""Sorting a node's rows by one column, for routes in which the order of tied rows does not matter."""
from flarerf._core.classify.node cimport Search
from flarerf._core.profiler cimport SEARCH, SORT, charge
from flarerf._core.sort cimport sort_words
from flarerf._core.table cimport Column, gather_ranks
from flarerf._core.vector cimport (
    LANES, bit_length, lanes_above, lanes_before, load, splat, store, vectors_for, vint, word,
)
from flarerf._core.workspace cimport Workspace


cdef inline bint entries_fit(const Search* search, const Column* column) noexcept nogil:
    """Whether a rank and a payload fit one word."""
    return bit_length(column.distinct - 1) + search.payload_bits <= 32


cdef inline bint sort_entries(
    const Search* search, Workspace* workspace, const Column* column, const word* rows, const word* payloads,
    Py_ssize_t count, bint whole_node,
) noexcept nogil:
    """Fill `workspace.space.ordered` with each row's rank above its payload.

    For a whole node with a single rank, this sorts nothing and returns false. Part of a node gets one more entry
    of another rank, since a candidate can follow its last row.
    """
    cdef word* entries = workspace.space.spare
    cdef word* ordered = workspace.space.ordered
    cdef int shift = search.payload_bits
    cdef vint ranks, differing = splat(0)
    cdef Py_ssize_t i
    charge(&workspace.profiler, SEARCH)
    gather_ranks(column, rows, count, entries)
    cdef word first = entries[0]
    for i in range(vectors_for(count)):
        ranks = load(entries + i * LANES)
        differing |= (ranks ^ first) & lanes_before(count - i * LANES)
        store(entries + i * LANES, (ranks << shift) | load(payloads + i * LANES))
    if whole_node and lanes_above(differing, splat(0)) == 0:
        return False
    sort_words(entries, ordered, count, shift, bit_length(column.distinct - 1))
    if not whole_node:
        ordered[count] = ~ordered[count - 1]
    charge(&workspace.profiler, SORT)
    return True
