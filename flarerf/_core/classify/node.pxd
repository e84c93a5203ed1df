"""A classification node, and the state of its search.

A node lists each of its in-bag rows once, with a payload: the times that the row was drawn, above its class.
A node with more than FEW_CLASSES classes renumbers them to leave out those that it lacks. That changes no sum,
since the classes keep their order and an absent one adds zero.
"""
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from flarerf._core.argmax cimport Argmax
from flarerf._core.bounds cimport MAX_COUNTED_DRAWS, gini_error_scale, is_near_unit, weights_allow_counting
from flarerf._core.memory cimport allocate, doubles_of, int32s_of
from flarerf._core.vector cimport LANES, bit_length, low_bits, specialised, word

cdef enum:
    FEW_CLASSES = 4         # Their totals fit one quad. A node's arrays by class are padded with zeros to this length.
    MAX_EXACT_PRODUCT = 5   # Up to this many copies of a double, adding them one by one gives their rounded product.
    MIN_CLASS_BITS = 3      # With up to eight classes, all payloads have one layout.
    SMALL_PAYLOADS = 256    # The weights of this many are kept in a table.
    HALF_WORD = 1 << 15     # Counts below this can share a word in pairs.

cdef struct Classes:
    int count
    const int32_t* of_row
    const double* weights  # What one draw of each class adds to a total.
    double lightest        # The smallest of the weights, or 1 if that is smaller.
    bint unit              # Whether every weight is exactly 1.
    bint near_unit         # Whether every weight is 1 but for its rounding, as it is without classwt.
    int bits               # A payload's class takes this many bits.
    word mask

cdef struct NodeRows:
    Py_ssize_t node   # Its place in the tree.
    Py_ssize_t size
    word* rows
    word* payloads
    int class_count
    int32_t* labels   # Per class of the node, its number in the table.
    word* counts      # Per class, its draws.
    double* totals    # Per class, its weight as R sums it.
    word* lists       # NULL, or its entries in the order of each column. `rows` and `payloads` are then not filled.

cdef struct SplitRecord:
    int column           # It is -1 while there is no split.
    word low             # For a numeric column, the highest rank that goes left.
    double value         # A factor's left levels as bits, or a random threshold.
    double error         # The best score is within this of R's.

cdef struct Search:
    Classes classes
    int most_repeats     # The most times that any row was drawn for this tree.
    int payload_bits
    # With few classes: per small payload, a quad with its weight in the place of its class. Otherwise NULL.
    double* spread_weights

    NodeRows node
    double* weights      # Per class of the node.
    word draws
    double weight        # The sum of the totals.
    double squares       # The sum of their squares.
    bint unit            # Whether all classes here weigh exactly 1. All sums are then exact, in any order.
    bint countable       # Whether scores may be computed from counts of draws.
    double error_scale   # Such a score is within error_scale / right weight of R's. It is 0 with unit weights.

    Argmax argmax        # It holds the best score.
    SplitRecord best
    bint close_call      # Whether the error bound left one of this column's comparisons open.

    # NULL, or after a search across columns: per vector of columns and per row, the sorted ranks above their tags.
    word* sorted_items

    # The rest is scratch space.
    word* ranks          # Per row of the node, its rank in the column at hand.
    word* chosen_rows    # Some of the node's rows. It never holds anything but row numbers.
    word* chosen_payloads
    word* candidate_sums
    double* left         # Per class.
    double* right


cdef inline int make_classes(Classes* self, object plan) except -1:
    cdef int k
    self.count = plan.class_count
    self.of_row = int32s_of(plan.y, len(plan.x))
    self.weights = doubles_of(plan.class_weights, self.count)
    self.lightest = 1
    self.unit = self.near_unit = True
    for k in range(self.count):
        self.lightest = min(self.lightest, self.weights[k])
        self.unit &= self.weights[k] == 1
        self.near_unit &= is_near_unit(self.weights[k])
    self.bits = max(bit_length(self.count - 1), <int>MIN_CLASS_BITS)
    self.mask = low_bits(self.bits)
    return 0


cdef inline int make_search(Search* self, object plan, list arena) except -1:
    cdef Py_ssize_t k, payload, rows = len(plan.x), stride = class_stride(plan.class_count)
    make_classes(&self.classes, plan)
    self.weights = <double*>allocate(arena, stride + FEW_CLASSES, sizeof(double))
    for k in range(stride + FEW_CLASSES):
        self.weights[k] = 1
    if plan.class_count <= FEW_CLASSES:
        self.spread_weights = <double*>allocate(arena, SMALL_PAYLOADS * FEW_CLASSES, sizeof(double))
        for payload in range(SMALL_PAYLOADS):
            k = payload & self.classes.mask
            if k < self.classes.count:
                self.spread_weights[payload * FEW_CLASSES + k] = weight_of_draws(
                    self.classes.weights[k], payload >> self.classes.bits
                )
    self.left = <double*>allocate(arena, stride, sizeof(double))
    self.right = <double*>allocate(arena, stride + LANES, sizeof(double))
    self.ranks = <word*>allocate(arena, rows + 2 * LANES, sizeof(word))
    self.chosen_rows = <word*>allocate(arena, rows + LANES, sizeof(word))
    self.chosen_payloads = <word*>allocate(arena, rows + LANES, sizeof(word))
    return 0


cdef inline int class_stride(int class_count) noexcept nogil:
    """The length of a node's arrays by class. It is even, since some routes take the classes in pairs."""
    return max((class_count + 1) & ~1, <int>FEW_CLASSES)


cdef inline word best_as_bits(const Search* self) noexcept nogil:
    """The best score as the bits of a float, which order as the numbers do. Any candidate scores at least 2."""
    cdef float single = max(self.argmax.best, 0.5)
    cdef word bits
    memcpy(&bits, &single, sizeof(word))
    return bits


cdef inline word paired(const word* counts, Py_ssize_t pair) noexcept nogil:
    """The counts of two neighbouring classes, in the two halves of a word."""
    return counts[2 * pair] | counts[2 * pair + 1] << 16


cdef inline double weight_of_draws(double class_weight, word draws) noexcept nogil:
    """R adds the class's weight once for each draw, which in general rounds differently from a product."""
    cdef double total = 0
    if draws <= MAX_EXACT_PRODUCT or class_weight == 1:
        return <int>draws * class_weight
    for _ in range(draws):
        total += class_weight
    return total


cdef inline double weight_of(const Search* self, word payload) noexcept nogil:
    return weight_of_draws(self.weights[payload & self.classes.mask], payload >> self.classes.bits)


cdef inline void drop_absent_classes(Search* self) noexcept nogil:
    cdef NodeRows node = self.node
    cdef word* numbers = <word*>self.left
    cdef word count, mask = self.classes.mask
    cdef int k, present = 0
    cdef Py_ssize_t i
    for k in range(node.class_count):
        numbers[k], count = present, node.counts[k]
        node.labels[present], node.counts[present], node.totals[present] = node.labels[k], count, node.totals[k]
        present += count > 0
    if present == node.class_count:
        return
    for k in range(present, class_stride(present)):
        node.counts[k], node.totals[k] = 0, 0
    self.node.class_count = present
    for i in range(node.size):
        node.payloads[i] = (node.payloads[i] & ~mask) | numbers[node.payloads[i] & mask]


cdef inline specialised sum_totals(Search* self, int stride) noexcept nogil:
    cdef double squares = 0, weight = 0
    cdef word draws = 0
    cdef bint unit = True
    cdef int k
    for k in range(stride):
        squares += self.node.totals[k] * self.node.totals[k]
        weight += self.node.totals[k]
        draws += self.node.counts[k]
    if not self.classes.unit:
        for k in range(stride):
            self.weights[k] = self.classes.weights[self.node.labels[k]]
            unit &= (self.node.counts[k] == 0) | (self.weights[k] == 1)
    self.squares, self.weight, self.draws, self.unit = squares, weight, draws, unit


cdef inline void begin_search(Search* self, const NodeRows* node) noexcept nogil:
    self.node, self.sorted_items = node[0], NULL
    if node.class_count > FEW_CLASSES:
        drop_absent_classes(self)
    if self.node.class_count <= FEW_CLASSES:
        sum_totals(self, FEW_CLASSES)
    else:
        sum_totals(self, self.node.class_count)
    self.countable = self.draws <= MAX_COUNTED_DRAWS and self.most_repeats < HALF_WORD
    self.error_scale = 0
    if not self.unit:
        self.countable &= weights_allow_counting(self.draws, self.weight, self.classes.lightest)
        self.error_scale = gini_error_scale(self.draws, self.weight, self.classes.near_unit)
    # R starts from minus infinity, which here marks what is no candidate. Any score is far above this.
    self.argmax.best = -1e30
    self.best = SplitRecord(-1, 0, 0, 0)
