"""Keeping a regression node's rows sorted by every column that has many values, from the root down."""
from libc.stdint cimport int32_t, uint8_t, uint64_t

from flarerf._core.memory cimport allocate
from flarerf._core.partition cimport Lanes, partition_by_lanes
from flarerf._core.profiler cimport PRESORTED, note_work, prefers
from flarerf._core.regress.node cimport NodeRows, Search
from flarerf._core.table cimport Column, gather_words, has_few_values
from flarerf._core.vector cimport (
    LANES, compress, count_bits, count_lanes, gather_bytes, lanes_above, load, low_bits, splat, vectors_for,
    word,
)
from flarerf._core.workspace cimport Workspace

cdef struct Presorted:
    bint enabled
    Py_ssize_t count     # The columns that have a list.
    word* depths[2]      # The lists of one depth are read while those of the next are written.
    word* unused         # The free room of the next depth.
    uint8_t* goes_left   # By row, for the node that is being split.
    Lanes* left_lanes


cdef inline int make_presorted(Presorted* self, const Workspace* workspace, object plan, list arena) except -1:
    cdef Py_ssize_t i, rows = workspace.table.rows.count, words = rows * workspace.table.rows.width
    self.enabled = plan.presorted
    if self.enabled:
        for i in range(2):
            self.depths[i] = <word*>allocate(arena, words + (rows + 2) * LANES, sizeof(word))
        self.goes_left = <uint8_t*>allocate(arena, rows, 1)
        self.left_lanes = <Lanes*>allocate(arena, vectors_for(words), sizeof(Lanes))
    return 0


cdef inline int list_root(
    Presorted* self, Search* search, Workspace* workspace, const int32_t* bag_counts, NodeRows* root
) except -1 nogil:
    cdef Py_ssize_t c, i, distinct = 0, rows = workspace.table.rows.count
    cdef const Column* column
    cdef word* entries = self.depths[0]
    cdef word* repeats = workspace.space.spare
    cdef unsigned int lanes
    cdef uint64_t most = 0
    self.count = 0
    if not (self.enabled and prefers(&workspace.profiler, PRESORTED, True)):
        return 0
    for i in range(rows):
        most |= bag_counts[i]
        distinct += bag_counts[i] > 0
    if most << search.row_bits >> 32:
        return 0
    for c in range(workspace.table.rows.width):
        column = &workspace.table.columns[c]
        search.list_of[c] = -1 if has_few_values(column) else self.count
        if has_few_values(column):
            continue
        self.count += 1
        gather_words(<const word*>bag_counts, column.order, rows, repeats)
        for i in range(vectors_for(rows)):
            lanes = lanes_above(load(repeats + i * LANES), splat(0)) & low_bits(min(rows - i * LANES, 32))
            compress(entries, load(repeats + i * LANES) << search.row_bits | load(column.order + i * LANES), lanes)
            entries += count_lanes(lanes)
        note_work(&workspace.profiler, rows)
    if self.count:
        root.lists, root.list_length = self.depths[0], distinct
    return 0


cdef inline void partition_lists(
    Presorted* self, const Search* search, const word* flags, NodeRows* left, NodeRows* right
) noexcept nogil:
    """Every list holds the same rows, so all of them are partitioned as one."""
    cdef NodeRows node = search.node
    cdef Py_ssize_t i, left_entries = 0, count = node.list_length * self.count
    cdef uint8_t* goes_left = self.goes_left
    cdef Lanes* left_lanes = self.left_lanes
    cdef word row_mask = search.row_mask
    for i in range(node.size):
        goes_left[node.rows[i]] = flags[i]
    # This is a pass of its own, since a gather stalls behind stores whose addresses wait for the gather before.
    for i in range(vectors_for(count)):
        left_lanes[i] = lanes_above(gather_bytes(goes_left, node.lists + i * LANES, row_mask), splat(0))
    for i in range(vectors_for(node.list_length)):
        left_entries += count_bits(left_lanes[i] & low_bits(min(node.list_length - i * LANES, 32)))
    left.lists, left.list_length = self.unused, left_entries
    right.lists, right.list_length = self.unused + left_entries * self.count + LANES, node.list_length - left_entries
    self.unused += count + LANES
    partition_by_lanes(node.lists, left_lanes, count, left.lists, right.lists)
