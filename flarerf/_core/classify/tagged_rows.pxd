"""A small node's rows, in the form in which they are sorted across columns."""
from flarerf._core.classify.node cimport MIN_CLASS_BITS, Search, paired
from flarerf._core.column_sort cimport MAX_NETWORK_ROWS, TAG_BITS, pad_to_block
from flarerf._core.vector cimport (
    LANES, all_if_less, lanes_above, lanes_before, load, low_bits, shift_into_half, specialised, splat,
    square_halves, store, vectors_for, vint, word,
)

cdef enum:
    CLASS_BITS = MIN_CLASS_BITS  # A tag is a payload with this many bits for the class.
    MAX_TAGGED_CLASSES = 1 << CLASS_BITS
    MAX_TAGGED_REPEATS = (1 << (TAG_BITS - CLASS_BITS)) - 1

cdef struct TaggedRows:
    word tags[MAX_NETWORK_ROWS]
    word starts[MAX_NETWORK_ROWS]  # Where each row begins in the table's row-major ranks.

# The sums for one candidate in each lane. Two classes share each word of counts.
cdef struct LaneCounts:
    vint lefts[MAX_TAGGED_CLASSES]
    vint totals[MAX_TAGGED_CLASSES]
    vint left_squares
    vint right_squares
    vint left_draws


cdef inline word* lane_of(const Search* search, size_t column) noexcept nogil:
    """A column's first sorted item. The next ones follow a vector apart."""
    return search.sorted_items + (column - column % LANES) * search.node.size + column % LANES


cdef inline bint is_in_r_order(const word* lane, Py_ssize_t count) noexcept nogil:
    """Whether part of a sorted column gives R's sums, because any tied rows in it have the same tag."""
    cdef bint tied = False
    cdef Py_ssize_t i
    for i in range(1, count):
        tied |= (lane[i * LANES] ^ lane[(i - 1) * LANES]) - 1 < low_bits(TAG_BITS)
    return not tied


cdef inline bint tag_rows(TaggedRows* self, const Search* search, word width, word most_repeats) noexcept nogil:
    """False if a row has more than `most_repeats`."""
    cdef vint payloads, repeats, inside
    cdef unsigned int too_many = 0
    cdef Py_ssize_t i, size = search.node.size
    for i in range(vectors_for(size)):
        payloads, inside = load(search.node.payloads + i * LANES), lanes_before(size - i * LANES)
        repeats = (payloads >> search.classes.bits) & inside
        too_many |= lanes_above(repeats, splat(most_repeats))
        store(self.tags + i * LANES, repeats << <int>CLASS_BITS | (payloads & search.classes.mask) | ~inside)
        store(self.starts + i * LANES, (load(search.node.rows + i * LANES) * width) & inside)
    pad_to_block(self.starts, self.tags, size)
    return too_many == 0


cdef inline specialised begin_counts(LaneCounts* self, const Search* search, int pairs) noexcept nogil:
    cdef int pair
    self.left_draws = splat(0)
    for pair in range(pairs):
        self.lefts[pair] = splat(0)
        self.totals[pair] = splat(paired(search.node.counts, pair) if 2 * pair < search.node.class_count else 0)


cdef inline specialised move_item_left(LaneCounts* self, vint item, int pairs) noexcept nogil:
    cdef vint repeats = (item >> <int>CLASS_BITS) & <word>MAX_TAGGED_REPEATS, place = (item & low_bits(CLASS_BITS)) << 4
    cdef int pair
    self.left_squares = self.right_squares = splat(0)
    self.left_draws += repeats
    for pair in range(pairs):
        self.lefts[pair] += shift_into_half(repeats, place - <word>(32 * pair))
        self.left_squares += square_halves(self.lefts[pair])
        self.right_squares += square_halves(self.totals[pair] - self.lefts[pair])


cdef inline vint ends_value(const word* items) noexcept nogil:
    """All bits are set in the lanes whose next item has a higher rank, so that a candidate lies between."""
    return all_if_less(load(items) >> <int>TAG_BITS, load(items + LANES) >> <int>TAG_BITS)
