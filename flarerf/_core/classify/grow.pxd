"""Growing one classification tree, breadth first as R does."""
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy, memset

from flarerf._core.bag cimport ColumnPool, Sampler, draw_bag, draw_column, refill
from flarerf._core.classify.entries cimport (
    FEW_CLASSES, PACKED, PLAIN, PRESORTED, Classes, Entries, add_weights, fill_root, make_entries,
    row_with_value, sort_packed, sort_plain, weight_of_draws,
)
from flarerf._core.classify.factor cimport RANDOM_SETS, LevelSums, search_factor
from flarerf._core.classify.partition cimport split_by_key, split_presorted
from flarerf._core.classify.scan cimport (
    Search, begin_search, make_search, scan_column, score_leader, score_of, sides_of,
)
from flarerf._core.classify.screen cimport Screen, begin_screen, make_screen, screen_column
from flarerf._core.contest cimport SINGLE, choose_class
from flarerf._core.memory cimport take
from flarerf._core.table cimport MAX_LEVELS, Column, cell, threshold_between
from flarerf._core.tree cimport Node, Tree, add_children
from flarerf._core.vector cimport LANES, word
from flarerf._core.watch cimport BAG, PARTITION, SEARCH, SORT, enter_node, lap, leave_nodes, note_work
from flarerf._core.workshop cimport Workshop

cdef enum:
    MAX_ONE_CLASS_BAGS = 31
    # R redraws an unsplittable bag for ever. This gives up after both of these.
    MAX_UNSPLIT_BAGS = 200
    MAX_UNSPLIT_ROWS = 400000000

cdef struct Block:
    word* words  # NULL for a node that is not to be tried
    Py_ssize_t size

cdef struct Classifier:
    Entries entries
    Search search
    Screen screen
    LevelSums level_sums
    Block* blocks     # per node
    double* totals    # per node, by class
    int32_t* draws    # per class
    word* depths[2]   # the blocks of one depth are read while those of the next are written
    word* unused      # the first free word at the next depth
    word* sorted_lists[2]  # the leading column keeps one while the next is sorted into the other


cdef inline int make_classifier(Classifier* own, const Workshop* shop, Classes classes, list arena) except -1:
    cdef Py_ssize_t rows = shop.table.rows.count, lists = shop.table.rows.width if shop.table.presorted else 1
    cdef int i
    make_entries(&own.entries, classes, rows, arena)
    make_search(&own.search, &own.entries, arena)
    make_screen(&own.screen, &own.entries, rows, arena)
    own.level_sums.by_level = <double*>take(arena, MAX_LEVELS * classes.count, sizeof(double))
    own.level_sums.by_set = <double*>take(arena, RANDOM_SETS * classes.count, sizeof(double))
    own.blocks = <Block*>take(arena, shop.node_limit, sizeof(Block))
    own.totals = <double*>take(arena, shop.node_limit * own.search.stride, sizeof(double))
    own.draws = <int32_t*>take(arena, classes.count, sizeof(int32_t))
    for i in range(2):
        own.depths[i] = <word*>take(arena, rows * (lists + LANES), sizeof(word))
        own.sorted_lists[i] = <word*>take(arena, rows, sizeof(word))
    return 0


cdef inline int refuse(const char* reason) except -1 with gil:
    from flarerf.errors import InputError
    raise InputError(reason.decode())


cdef inline int plant_root(Classifier* own, Workshop* shop, Tree* tree) except -1 nogil:
    cdef const Classes* classes = &own.entries.classes
    cdef Sampler* sampler = &shop.sampler
    cdef Py_ssize_t i
    cdef int k, present
    for _ in range(MAX_ONE_CLASS_BAGS):
        draw_bag(sampler, tree.bag_counts, &shop.stream, &shop.watch)
        memset(own.draws, 0, classes.count * sizeof(int32_t))
        for i in range(sampler.drawn_count):
            own.draws[classes.of_row[sampler.drawn[i]]] += 1
        present = 0
        for k in range(classes.count):
            present += own.draws[k] > 0
            own.totals[k] = weight_of_draws(classes, k, own.draws[k])
        if present > 1 or sampler.stratified:
            fill_root(&own.entries, shop.table, tree.bag_counts, own.depths[0])
            own.blocks[0] = Block(own.depths[0], own.entries.bag_rows)
            tree.nodes[0] = Node(0, 0, 0)
            tree.size = 1
            lap(&shop.watch, BAG)
            return 0
    return refuse("31 bags in a row held only one class; raise sampsize, or give one size per class")


cdef inline const word* ordered_by(Classifier* own, Workshop* shop, Block block, int column) noexcept nogil:
    if own.entries.layout == PRESORTED:
        return block.words + column * block.size
    cdef word* ordered = own.sorted_lists[own.search.ordered == own.sorted_lists[0]]
    lap(&shop.watch, SEARCH)
    if own.entries.layout == PACKED:
        sort_packed(&own.entries, &shop.table.columns[column], block.words, block.size, shop.space.spare, ordered)
    else:
        sort_plain(&shop.table.columns[column], block.words, block.size, &shop.space, ordered)
    lap(&shop.watch, SORT)
    return ordered


cdef inline int search_node(Classifier* own, Workshop* shop, Py_ssize_t node) except -1 nogil:
    cdef Search* search = &own.search
    cdef ColumnPool* pool = &shop.pool
    cdef Block block = own.blocks[node]
    cdef int column
    begin_search(search, own.totals + node * search.stride, block.size)
    cdef bint screened = begin_screen(&own.screen, search)
    for _ in range(shop.mtry):
        column = draw_column(pool, &shop.stream)
        if shop.table.rows.levels != NULL and shop.table.rows.levels[column]:
            search_factor(search, &own.level_sums, column, &shop.table.columns[column], block.words, &shop.stream)
            own.screen.top = max(own.screen.top, bits_of_score(search.contest.best))
        elif screened:
            screen_column(&own.screen, search, column, ordered_by(own, shop, block, column), &shop.stream)
        else:
            scan_column(search, column, ordered_by(own, shop, block, column), &shop.stream)
        note_work(&shop.watch, block.size + 16)
    refill(pool)
    return 0


cdef inline word bits_of_score(double score) noexcept nogil:
    cdef float single = max(score, 0.0)
    cdef word bits
    memcpy(&bits, &single, sizeof(word))
    return bits


cdef inline void sum_children(
    const Search* search, const word* words, Py_ssize_t left_size, double* left
) noexcept nogil:
    """`words` holds the left child's rows and then the right child's; so do the totals from `left` on."""
    cdef double* right = left + search.stride
    cdef Py_ssize_t right_size = search.size - left_size
    cdef int k
    for k in range(2 * FEW_CLASSES):  # a fixed count is quicker than a call
        left[k] = 0
    for k in range(2 * FEW_CLASSES, 2 * search.stride):
        left[k] = 0
    if not search.entries.classes.whole:
        add_weights(search.entries, words, left_size, left)
        add_weights(search.entries, words + left_size, right_size, right)
        return
    if left_size > right_size:
        left, right = right, left
        words += left_size
    add_weights(search.entries, words, min(left_size, right_size), left)
    for k in range(search.stride):
        right[k] = search.totals[k] - left[k]


cdef inline Block open_child(Classifier* own, const Workshop* shop, Py_ssize_t node, Py_ssize_t size) noexcept nogil:
    """Give a new node room for its rows, unless it is small or pure."""
    cdef const double* totals = own.totals + node * own.search.stride
    cdef double weight = 0, heaviest = 0
    cdef int k
    for k in range(own.search.stride):
        weight += totals[k]
        heaviest = max(heaviest, totals[k])
    cdef bint tried = (size > shop.nodesize) & (heaviest != weight)
    own.blocks[node].words = own.unused if tried else NULL
    own.blocks[node].size = size
    own.unused += tried * (size * own.entries.lists + LANES)
    return own.blocks[node]


cdef inline void fill_children(
    const Search* search, const word* words, Block left, Block right, word mask
) noexcept nogil:
    cdef Py_ssize_t i
    if left.words != NULL:
        for i in range(left.size):
            left.words[i] = words[i] & mask
    if right.words != NULL:
        for i in range(right.size):
            right.words[i] = words[left.size + i] & mask


cdef inline int heaviest_class(const double* totals, int classes) noexcept nogil:
    cdef int k, heaviest = 0
    for k in range(classes):
        if totals[k] > totals[heaviest]:
            heaviest = k
    return heaviest


cdef inline void split_node(Classifier* own, Workshop* shop, Tree* tree, Py_ssize_t node) noexcept nogil:
    cdef Search* search = &own.search
    cdef const Entries* entries = &own.entries
    cdef const Column* column = &shop.table.columns[search.column]
    cdef Block block = own.blocks[node]
    cdef const word* ordered = search.ordered
    cdef word* spare = shop.space.spare
    cdef word* other_spare = shop.space.keys
    cdef Py_ssize_t left_size = search.left_size, child = tree.size
    cdef double* totals = own.totals + child * search.stride
    cdef double value
    if column.levels:
        value = search.left_levels
        left_size = split_by_key(entries, block.words, block.size, column.keys, 0, <uint64_t>value, spare, other_spare)
        memcpy(spare + left_size, other_spare, (block.size - left_size) * sizeof(word))
        ordered = spare
    else:
        value = threshold_between(
            cell(&shop.table.rows, row_with_value(entries, column, ordered[left_size - 1]), search.column),
            cell(&shop.table.rows, row_with_value(entries, column, ordered[left_size]), search.column),
        )
    sum_children(search, ordered, left_size, totals)
    if entries.classes.whole:
        search.contest.best = score_of(sides_of(totals, search.totals, search.stride))
    else:
        score_leader(search)
    add_children(tree, node, search.column, value, max(search.contest.best - search.squares / search.weight, 0.0))
    if left_size == 0:  # the answer of an empty leaf, should its contest take no class
        tree.nodes[child].value = heaviest_class(search.totals, entries.classes.count)

    cdef Block left = open_child(own, shop, child, left_size)
    cdef Block right = open_child(own, shop, child + 1, block.size - left_size)
    if left.words == NULL and right.words == NULL:
        return
    if entries.layout == PRESORTED:
        split_presorted(entries, block.words, block.size, ordered, left_size, left.words, right.words)
    elif entries.layout == PLAIN or column.levels:
        fill_children(search, ordered, left, right, entries.payload_mask if entries.layout == PLAIN else 0xffffffffu)
    else:
        split_by_key(
            entries, block.words, block.size, column.keys, ordered[left_size] >> entries.key_shift, 0,
            left.words if left.words != NULL else spare, right.words if right.words != NULL else spare,
        )


cdef inline void label_leaves(const Classifier* own, Workshop* shop, Tree* tree) noexcept nogil:
    cdef word* leaves = <word*>own.blocks  # growth is over, and has no more use for them
    cdef Py_ssize_t node, i, count = 0
    cdef int label
    for node in range(tree.size):
        leaves[count] = node
        count += tree.nodes[node].jump == 0
    for i in range(count):
        label = choose_class(
            own.totals + leaves[i] * <Py_ssize_t>own.search.stride, own.entries.classes.count, &shop.stream, SINGLE
        )
        if label >= 0:
            tree.nodes[leaves[i]].value = label


cdef inline int grow_nodes(Classifier* own, Workshop* shop, Tree* tree) except -1 nogil:
    cdef Py_ssize_t node = 0, depth_end = 0
    cdef int depth = 0
    while node < tree.size and tree.size < shop.node_limit:
        if node == depth_end:
            depth += 1
            depth_end = tree.size
            own.unused = own.depths[depth % 2]
        if own.blocks[node].words != NULL:
            enter_node(&shop.watch, own.blocks[node].size, shop.mtry)
            search_node(own, shop, node)
            lap(&shop.watch, SEARCH)
            if own.search.column >= 0:
                split_node(own, shop, tree, node)
                lap(&shop.watch, PARTITION)
        node += 1
    leave_nodes(&shop.watch)
    return 0


cdef inline int grow_classification_tree(Classifier* own, Workshop* shop, Tree* tree) except -1 nogil:
    cdef Py_ssize_t bags = 0
    while bags < MAX_UNSPLIT_BAGS or bags * (shop.table.rows.count + 64) * shop.mtry < MAX_UNSPLIT_ROWS:
        plant_root(own, shop, tree)
        grow_nodes(own, shop, tree)
        label_leaves(own, shop, tree)
        if tree.size > 1:
            return 0
        bags += 1
    return refuse("no column splits any bag that was drawn; look for constant columns or a tiny sampsize or classwt")
