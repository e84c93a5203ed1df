"""A small node's rows, in the form in which they are sorted across columns."""
from flarerf._core.classify.node cimport Search
from flarerf._core.column_sort cimport MAX_NETWORK_ROWS, TAG_BITS, pad_to_block
from flarerf._core.vector cimport LANES, lanes_above, lanes_before, load, splat, store, vectors_for, vint, word

cdef enum:
    REPEAT_BITS = 5  # A tag is a row's class above its repeats.
    MAX_TAGGED_CLASSES = 1 << (TAG_BITS - REPEAT_BITS)

cdef struct TaggedRows:
    word tags[MAX_NETWORK_ROWS]
    word starts[MAX_NETWORK_ROWS]  # Where each row begins in the table's row-major ranks.


cdef inline bint tag_rows(TaggedRows* self, const Search* search, word width, word most_repeats) noexcept nogil:
    """False if a row has more than `most_repeats`."""
    cdef vint payloads, repeats, inside
    cdef unsigned int too_many = 0
    cdef Py_ssize_t i, size = search.node.size
    for i in range(vectors_for(size)):
        payloads, inside = load(search.node.payloads + i * LANES), lanes_before(size - i * LANES)
        repeats = (payloads >> search.classes.bits) & inside
        too_many |= lanes_above(repeats, splat(most_repeats))
        store(self.tags + i * LANES, (payloads & search.classes.mask) << <int>REPEAT_BITS | repeats | ~inside)
        store(self.starts + i * LANES, (load(search.node.rows + i * LANES) * width) & inside)
    pad_to_block(self.starts, self.tags, size)
    return too_many == 0
