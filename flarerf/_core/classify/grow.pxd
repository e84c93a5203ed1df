"""Growing one classification tree, breadth first as R does."""
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from flarerf._core.bag cimport Sampler, draw_bag
from flarerf._core.classify.entries cimport (
    FEW_CLASSES, PACKED, PRESORTED, Classes, Entries, fill_root, make_entries, position_in, weight_of_draws,
)
from flarerf._core.classify.scan cimport Run, Search, score_leader, score_of_left
from flarerf._core.classify.search cimport Searcher, cut_node, make_searcher, search_node
from flarerf._core.classify.split cimport choose_left_by_key, copy_rows, deal_presorted, sum_children
from flarerf._core.contest cimport SINGLE, choose_class
from flarerf._core.memory cimport take
from flarerf._core.partition cimport count_chosen, keep_chosen
from flarerf._core.table cimport Column, cell, threshold_between
from flarerf._core.tree cimport Node, Tree, add_children
from flarerf._core.vector cimport LANES, word
from flarerf._core.watch cimport BAG, PARTITION, SEARCH, enter_node, lap, leave_nodes
from flarerf._core.workshop cimport Workshop

cdef enum:
    MAX_ONE_CLASS_BAGS = 31
    # R redraws an unsplittable bag for ever. This gives up after both of these.
    MAX_UNSPLIT_BAGS = 200
    MAX_UNSPLIT_CELLS = 400000000

cdef struct Block:
    word* words  # NULL for a node that is not to be tried
    Py_ssize_t size

# A numeric split's two values, as places in its column's order.
cdef struct Gap:
    Py_ssize_t node
    word low
    word high

cdef struct Classifier:
    Entries entries
    Searcher searcher
    int stride
    Block* blocks    # per node
    double* totals   # per node, by class
    Gap* gaps
    Py_ssize_t gap_count
    int32_t* draws   # per class
    word* depths[2]  # the blocks of one depth are read while those of the next are written
    word* unused     # the first free word at the next depth


cdef inline int make_classifier(Classifier* own, const Workshop* shop, Classes classes, list arena) except -1:
    cdef Py_ssize_t rows = shop.table.rows.count, lists = shop.table.rows.width if shop.table.presorted else 1
    cdef int i
    make_entries(&own.entries, classes, rows, arena)
    make_searcher(&own.searcher, &own.entries, rows, arena)
    own.stride = own.searcher.search.stride
    own.blocks = <Block*>take(arena, shop.node_limit, sizeof(Block))
    own.totals = <double*>take(arena, shop.node_limit * own.stride, sizeof(double))
    own.gaps = <Gap*>take(arena, shop.node_limit // 2, sizeof(Gap))
    own.draws = <int32_t*>take(arena, classes.count, sizeof(int32_t))
    for i in range(2):
        own.depths[i] = <word*>take(arena, rows * (lists + LANES), sizeof(word))
    return 0


cdef inline int refuse(const char* reason) except -1 with gil:
    from flarerf.errors import InputError
    raise InputError(reason.decode())


cdef inline int plant_root(Classifier* own, Workshop* shop, Tree* tree) except -1 nogil:
    cdef const Classes* classes = &own.entries.classes
    cdef const int32_t* counts = tree.bag_counts
    cdef Sampler* sampler = &shop.sampler
    cdef Py_ssize_t row
    cdef int k, present
    for _ in range(MAX_ONE_CLASS_BAGS):
        draw_bag(sampler, tree.bag_counts, &shop.stream, &shop.watch)
        memset(own.draws, 0, classes.count * sizeof(int32_t))
        for row in range(sampler.row_count):
            own.draws[classes.of_row[row]] += counts[row]
        present = 0
        for k in range(classes.count):
            present += own.draws[k] > 0
            own.totals[k] = weight_of_draws(classes, k, own.draws[k])
        if present > 1 or sampler.stratified:
            fill_root(&own.entries, shop.table, counts, own.depths[0], own.depths[1], shop.chosen)
            own.blocks[0] = Block(own.depths[0], own.entries.bag_rows)
            own.gap_count = 0
            tree.nodes[0] = Node(0, 0, 0)
            tree.size = 1
            lap(&shop.watch, BAG)
            return 0
    return refuse("31 bags in a row held only one class; raise sampsize, or give one size per class")


cdef inline bint is_pure(const double* totals, int classes) noexcept nogil:
    cdef double weight = 0, heaviest = 0
    cdef int k
    for k in range(classes):
        weight += totals[k]
        heaviest = max(heaviest, totals[k])
    return heaviest == weight


cdef inline word* open_child(Classifier* own, const Workshop* shop, Py_ssize_t node, Py_ssize_t size) noexcept nogil:
    """Give a new node room for its rows, unless it is small or pure."""
    cdef const double* totals = own.totals + node * own.stride
    cdef bint pure = is_pure(totals, FEW_CLASSES) if own.stride == FEW_CLASSES else is_pure(totals, own.stride)
    cdef bint tried = (size > shop.nodesize) & (not pure)
    own.blocks[node].words = own.unused if tried else NULL
    own.blocks[node].size = size
    own.unused += tried * (size * own.entries.lists + LANES)
    return own.blocks[node].words


cdef inline int heaviest_class(const double* totals, int classes) noexcept nogil:
    cdef int k, heaviest = 0
    for k in range(classes):
        if totals[k] > totals[heaviest]:
            heaviest = k
    return heaviest


cdef inline void split_node(Classifier* own, Workshop* shop, Tree* tree, Py_ssize_t node) noexcept nogil:
    cdef Search* search = &own.searcher.search
    cdef const Entries* entries = &own.entries
    cdef Run run = search.leader
    cdef const Column* column = &shop.table.columns[run.column]
    cdef Block block = own.blocks[node]
    cdef Py_ssize_t left_size = search.left_size, child = tree.size
    cdef double* totals = own.totals + child * own.stride
    cdef word* spare = shop.space.spare
    if shop.random_cuts:
        left_size = count_chosen(shop.chosen, block.size)
    elif column.levels or entries.layout == PACKED:
        left_size = choose_left_by_key(search, column, block.words, shop.table.rows.count - 1, shop.chosen)
    if not search.whole:
        score_leader(search)
    if run.entries == NULL:
        keep_chosen(block.words, shop.chosen, block.size, spare, shop.space.keys)
        memcpy(spare + left_size, shop.space.keys, (block.size - left_size) * sizeof(word))
        run.entries = spare
        sum_children(search, spare, left_size, block.size, NULL, totals)
    else:
        own.gaps[own.gap_count] = Gap(
            node, position_in(entries, column, run.entries[search.left_size - 1]),
            position_in(entries, column, run.entries[search.left_size]),
        )
        own.gap_count += 1
        sum_children(search, run.entries, search.left_size, run.count, run.before, totals)
    if not search.scored:
        search.contest.best = score_of_left(search, totals)
    add_children(
        tree, node, run.column, search.value, max(search.contest.best - search.squares / search.weight, 0.0)
    )
    if left_size == 0:  # the answer of an empty leaf, should its contest take no class
        tree.nodes[child].value = heaviest_class(search.totals, entries.classes.count)

    cdef word* left = open_child(own, shop, child, left_size)
    cdef word* right = open_child(own, shop, child + 1, block.size - left_size)
    if left == NULL and right == NULL:
        return
    if entries.layout == PRESORTED:
        deal_presorted(search, block.words, left, right)
    elif entries.layout == PACKED:
        keep_chosen(block.words, shop.chosen, block.size, left, right)
    else:
        copy_rows(run.entries, left_size, entries.payload_mask, left)
        copy_rows(run.entries + left_size, block.size - left_size, entries.payload_mask, right)


cdef inline int grow_nodes(Classifier* own, Workshop* shop, Tree* tree) except -1 nogil:
    cdef Py_ssize_t node = 0, depth_end = 0
    cdef int depth = 0
    cdef Block block
    while node < tree.size and tree.size < shop.node_limit:
        if node == depth_end:
            depth += 1
            depth_end = tree.size
            own.unused = own.depths[depth % 2]
        block = own.blocks[node]
        if block.words != NULL:
            enter_node(&shop.watch, block.size, shop.mtry)
            if shop.random_cuts:
                cut_node(&own.searcher, shop, own.totals + node * own.stride, block.words, block.size)
            else:
                search_node(&own.searcher, shop, own.totals + node * own.stride, block.words, block.size)
            lap(&shop.watch, SEARCH)
            if own.searcher.search.leader.column >= 0:
                split_node(own, shop, tree, node)
                lap(&shop.watch, PARTITION)
        node += 1
    leave_nodes(&shop.watch)
    return 0


cdef inline void set_thresholds(const Classifier* own, const Workshop* shop, Tree* tree) noexcept nogil:
    """Left until the end, when the waits for all these scattered cells can overlap."""
    cdef const word* order
    cdef Node* node
    cdef Py_ssize_t i
    for i in range(own.gap_count):
        node = &tree.nodes[own.gaps[i].node]
        order = shop.table.columns[node.column].order
        node.value = threshold_between(
            cell(&shop.table.rows, order[own.gaps[i].low], node.column),
            cell(&shop.table.rows, order[own.gaps[i].high], node.column),
        )


cdef inline void label_leaves(const Classifier* own, Workshop* shop, Tree* tree) noexcept nogil:
    cdef Py_ssize_t* leaves = <Py_ssize_t*>own.blocks  # growth is over, and has no more use for them
    cdef Py_ssize_t node, i, count = 0
    cdef int label
    for node in range(tree.size):
        leaves[count] = node
        count += tree.nodes[node].jump == 0
    for i in range(count):
        label = choose_class(own.totals + leaves[i] * own.stride, own.entries.classes.count, &shop.stream, SINGLE)
        if label >= 0:
            tree.nodes[leaves[i]].value = label


cdef inline int grow_classification_tree(Classifier* own, Workshop* shop, Tree* tree) except -1 nogil:
    cdef Py_ssize_t bags = 0
    while bags < MAX_UNSPLIT_BAGS or bags * (shop.table.rows.count + 64) * shop.mtry < MAX_UNSPLIT_CELLS:
        plant_root(own, shop, tree)
        grow_nodes(own, shop, tree)
        set_thresholds(own, shop, tree)
        label_leaves(own, shop, tree)
        lap(&shop.watch, PARTITION)
        if tree.size > 1:
            return 0
        bags += 1
    return refuse("no column splits any bag that was drawn; look for constant columns or a tiny sampsize or classwt")
