"""Keeping the larger nodes of a small table sorted by every column, from the root down.

Such a node holds one list of entries per column, in R's order, in place of its rows and payloads. An entry is a
rank above a row above a payload. The table is small enough for any set of its rows to fit vector registers, so
partitioning the lists reads nothing else from memory.
"""
from flarerf._core.classify.node cimport NodeRows, Search
from flarerf._core.memory cimport allocate
from flarerf._core.partition cimport SET_WORDS
from flarerf._core.table cimport ENTRY_RANK_SHIFT, ENTRY_ROW_SHIFT, MAX_LISTED_ROWS, Table
from flarerf._core.vector cimport (
    LANES, compress, count_lanes, gather, lanes_above, lanes_before, lanes_in_set, load, low_bits, specialised, splat,
    store, vectors_for, vint, word,
)

cdef enum:
    MIN_LISTED_ROWS = LANES  # A smaller node is quicker to search across its columns.

cdef struct Presorted:
    word* depths[2]      # The lists of one depth are read while those of the next are written.
    word* unused         # The free room of the next depth.
    word* payloads       # Per row of the table, or 0 if it is not in the bag.


cdef inline int make_presorted(Presorted* self, const Table* table, list arena) except -1:
    cdef Py_ssize_t i, rows = table.rows.count
    if table.entries != NULL:
        for i in range(2):
            self.depths[i] = <word*>allocate(arena, rows * (table.rows.width + LANES) + LANES, sizeof(word))
        self.payloads = <word*>allocate(arena, rows, sizeof(word))
    return 0


cdef inline void list_root(Presorted* self, const Table* table, NodeRows* root) noexcept nogil:
    cdef Py_ssize_t i, count = table.rows.count * table.rows.width
    cdef word* payloads = self.payloads
    cdef word* lists = self.depths[0]
    cdef const word* entries = table.entries
    cdef const word* rows = table.columns[0].order
    cdef vint found
    cdef unsigned int lanes
    for i in range(table.rows.count):
        payloads[i] = 0
    for i in range(root.size):
        payloads[root.rows[i]] = root.payloads[i]
    root.lists = lists
    for i in range(vectors_for(count)):
        found = gather(payloads, rows + i * LANES, 1)
        lanes = lanes_above(found, splat(0))
        compress(lists, load(entries + i * LANES) | found, lanes)
        lists += count_lanes(lanes)


cdef inline Py_ssize_t count_left_entries(const word* entries, Py_ssize_t size, word low) noexcept nogil:
    cdef Py_ssize_t i, count = 0
    for i in range(vectors_for(size)):
        count += count_lanes(lanes_above(
            splat(low + 1) & lanes_before(size - i * LANES), load(entries + i * LANES) >> <int>ENTRY_RANK_SHIFT
        ))
    return count


cdef inline void unpack_entries(const word* entries, NodeRows* node) noexcept nogil:
    cdef Py_ssize_t i
    cdef vint own
    for i in range(vectors_for(node.size)):
        own = load(entries + i * LANES)
        store(node.rows + i * LANES, (own >> <int>ENTRY_ROW_SHIFT) & <word>(MAX_LISTED_ROWS - 1))
        store(node.payloads + i * LANES, own & low_bits(ENTRY_ROW_SHIFT))


cdef inline specialised partition_lists(
    const word* lists, Py_ssize_t count, const word* members, word* inside, word* outside, bint keeps_outside
) noexcept nogil:
    """Every list holds the same rows, so all of them are partitioned as one."""
    cdef word held[SET_WORDS]  # The stores below cannot change this copy, so it stays in registers.
    cdef Py_ssize_t i
    cdef vint entries
    cdef unsigned int lanes
    cdef word entry, row
    for i in range(SET_WORDS // LANES):
        store(held + i * LANES, load(members + i * LANES))
    if LANES == 4:  # Without a vector compress, one entry at a time is quicker.
        for i in range(count):
            entry = inside[0] = lists[i]
            row = (entry >> <int>ENTRY_ROW_SHIFT) % <word>MAX_LISTED_ROWS
            lanes = (held[row // 32] >> (row % 32)) & 1
            inside += lanes
            if keeps_outside:
                outside[0] = entry
                outside += 1 - lanes
        return
    for i in range(vectors_for(count)):
        entries = load(lists + i * LANES)
        lanes = lanes_in_set(entries >> <int>ENTRY_ROW_SHIFT, held, MAX_LISTED_ROWS)
        compress(inside, entries, lanes)
        inside += count_lanes(lanes)
        if keeps_outside:
            compress(outside, entries, lanes ^ low_bits(LANES))
            outside += LANES - count_lanes(lanes)


cdef inline void hand_down_lists(
    Presorted* self, const Search* search, Py_ssize_t columns, NodeRows* children, const int* present
) noexcept nogil:
    """Give each child its lists if it is large and will be searched, and otherwise its rows and payloads."""
    cdef const word* entries = search.node.lists + search.best.column * search.node.size
    cdef Py_ssize_t i, side, count = search.node.size * columns
    for side in range(2):
        if (children[side].size >= MIN_LISTED_ROWS) & (present[side] > 1):
            children[side].lists = self.unused
            self.unused += children[side].size * columns + LANES
        else:
            unpack_entries(entries + side * children[0].size, children + side)
    if children[0].lists == NULL and children[1].lists == NULL:
        return
    # The set is that of a child with lists, but it is built from the rows of whichever child is smaller.
    cdef word members[SET_WORDS]
    cdef word row
    cdef Py_ssize_t kept = children[0].lists == NULL, smaller = children[1].size < children[0].size
    for i in range(SET_WORDS):
        members[i] = 0u - <word>(kept != smaller)
    entries += smaller * children[0].size
    for i in range(children[smaller].size):
        row = (entries[i] >> <int>ENTRY_ROW_SHIFT) % <word>MAX_LISTED_ROWS
        members[row // 32] ^= 1u << (row % 32)
    if children[1 - kept].lists != NULL:
        partition_lists(search.node.lists, count, members, children[0].lists, children[1].lists, True)
    else:
        partition_lists(search.node.lists, count, members, children[kept].lists, NULL, False)
