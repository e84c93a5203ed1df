"""Growing one classification tree, breadth first as R does."""
from libc.stdint cimport int32_t, uint64_t

from flarerf._core.argmax cimport ArgmaxResult
from flarerf._core.bag cimport draw_bag
from flarerf._core.classify.histogram cimport count_classes
from flarerf._core.classify.leaves cimport Leaves, draw_labels, make_leaves, note_empty_leaf, note_leaf, note_pure_leaf
from flarerf._core.classify.node cimport NodeRows, Search, begin_search, class_stride, weight_of_draws
from flarerf._core.classify.presorted cimport Presorted, count_left_entries, hand_down_lists, list_root, make_presorted
from flarerf._core.classify.search cimport Splitter, find_best_split, find_random_split, make_splitter, survey_columns
from flarerf._core.classify.split cimport split_rows
from flarerf._core.memory cimport allocate
from flarerf._core.partition cimport count_flags, mark_left_rows
from flarerf._core.profiler cimport BAG, PARTITION, PRESORTED, SEARCH, charge, enter_node, leave_nodes, prefers
from flarerf._core.table cimport ENTRY_RANK_SHIFT, ENTRY_ROW_SHIFT, Column, Table, prefetch_row_major
from flarerf._core.thresholds cimport defer_threshold, set_thresholds
from flarerf._core.tree cimport Node, Tree, add_children
from flarerf._core.vector cimport (
    LANES, bit_length, compress, count_lanes, lane_numbers, lanes_above, load, lowest_bit, maximum, minimum,
    minimum_of_lanes, splat, vectors_for, vint, word,
)
from flarerf._core.workspace cimport Workspace

cdef enum:
    MAX_ONE_CLASS_BAGS = 31
    # R draws new bags for ever if none can be split. This gives up once it is past both of these limits.
    MAX_UNSPLIT_BAGS = 200
    MAX_UNSPLIT_CELLS = 400000000

cdef struct ClassTreeBuilder:
    Splitter splitter
    Presorted presorted
    Leaves leaves
    bint keeps_gains
    word* classes_of_rows     # A copy of the table's, with a vector of room past its end.
    NodeRows* queue           # The nodes to search, in order.
    Py_ssize_t queued
    # The arrays of one depth are read while those of the next are written. Only the pointers of these are used.
    NodeRows depths[2]
    NodeRows unused           # It points at the free room of the next depth.


cdef inline int make_class_tree_builder(
    ClassTreeBuilder* self, const Workspace* workspace, object plan, list arena
) except -1:
    cdef Py_ssize_t i, rows = workspace.table.rows.count
    # A split of n rows takes n + LANES words, and two arrays by class of at most n + 2 items.
    cdef Py_ssize_t row_room = rows + (rows // 2 + 2) * LANES, class_room = 4 * rows + 2 * plan.class_count + 2 * LANES
    make_splitter(&self.splitter, workspace, plan, arena)
    make_presorted(&self.presorted, workspace.table, arena)
    make_leaves(&self.leaves, workspace.node_limit, rows, arena)
    self.keeps_gains = not plan.predictions_only
    self.classes_of_rows = <word*>allocate(arena, rows + LANES, sizeof(word))
    for i in range(rows):
        self.classes_of_rows[i] = self.splitter.search.classes.of_row[i]
    self.queue = <NodeRows*>allocate(arena, workspace.node_limit, sizeof(NodeRows))
    for i in range(2):
        self.depths[i].rows = <word*>allocate(arena, row_room, sizeof(word))
        self.depths[i].payloads = <word*>allocate(arena, row_room, sizeof(word))
        self.depths[i].labels = <int32_t*>allocate(arena, class_room, sizeof(int32_t))
        self.depths[i].counts = <word*>allocate(arena, class_room, sizeof(word))
        self.depths[i].totals = <double*>allocate(arena, class_room, sizeof(double))
    return 0


cdef inline int refuse(const char* reason) except -1 with gil:
    from flarerf.errors import InputError
    raise InputError(reason.decode())


cdef inline int fill_root(ClassTreeBuilder* self, const int32_t* bag_counts, Py_ssize_t rows) except -1 nogil:
    """Returns how many classes the bag holds."""
    cdef Search* search = &self.splitter.search
    cdef NodeRows root = self.depths[0]
    cdef vint repeats, payloads, most = splat(0)
    cdef unsigned int lanes
    cdef Py_ssize_t i, k
    cdef int present = 0
    root.node, root.size, root.class_count = 0, 0, search.classes.count
    for i in range(vectors_for(rows)):
        repeats = load(bag_counts + i * LANES)
        most, lanes = maximum(most, repeats), lanes_above(repeats, splat(0))
        compress(root.rows + root.size, minimum(lane_numbers() + <word>(i * LANES), splat(rows - 1)), lanes)
        payloads = repeats << search.classes.bits | load(self.classes_of_rows + i * LANES)
        compress(root.payloads + root.size, payloads, lanes)
        root.size += count_lanes(lanes)
    search.most_repeats = ~minimum_of_lanes(~most)
    search.payload_bits = search.classes.bits + bit_length(search.most_repeats)
    if search.payload_bits > 32:
        return refuse("one row was drawn too often for so many classes; lower sampsize, or even out the weights")
    count_classes(search, &root, NULL, 0xffffffffu, root.counts)
    for k in range(class_stride(root.class_count)):
        root.labels[k] = min(k, root.class_count - 1)
        root.totals[k] = weight_of_draws(search.classes.weights[root.labels[k]], root.counts[k])
        present += root.counts[k] > 0
    self.queue[0] = root
    return present


cdef inline int draw_root(ClassTreeBuilder* self, Workspace* workspace, Tree* tree) except -1 nogil:
    for _ in range(MAX_ONE_CLASS_BAGS):
        draw_bag(&workspace.sampler, tree.bag_counts, &workspace.stream, &workspace.profiler)
        if fill_root(self, tree.bag_counts, workspace.table.rows.count) > 1 or workspace.sampler.stratified:
            if (
                workspace.table.entries != NULL and self.splitter.search.payload_bits <= ENTRY_ROW_SHIFT
                and prefers(&workspace.profiler, PRESORTED, True)
            ):
                list_root(&self.presorted, workspace.table, self.queue)
            self.queued = 1
            tree.nodes[0] = Node(0, 0, 0)
            tree.size = 1
            charge(&workspace.profiler, BAG)
            return 0
    return refuse("31 bags in a row held only one class; raise sampsize, or give one size per class")


cdef inline bint looks_pure(const NodeRows* node) noexcept nogil:
    """This is R's test of purity. It also passes if the other classes weigh too little to change the sum."""
    cdef double weight = 0, heaviest = 0
    cdef int k
    for k in range(node.class_count):
        weight += node.totals[k]
        heaviest = max(heaviest, node.totals[k])
    return heaviest == weight


cdef inline int first_class(const NodeRows* node) noexcept nogil:
    cdef Py_ssize_t start = 0
    cdef unsigned int lanes = lanes_above(load(node.counts), splat(0))
    while lanes == 0:
        start += LANES
        lanes = lanes_above(load(node.counts + start), splat(0))
    return node.labels[start + lowest_bit(lanes)]


cdef inline void place_child(
    ClassTreeBuilder* self, const Workspace* workspace, Tree* tree, const NodeRows* child, int present
) noexcept nogil:
    """Queue a new node, or note it as a leaf."""
    cdef const Search* search = &self.splitter.search
    if present == 0:
        note_empty_leaf(&self.leaves, tree, child.node, &search.node)
    elif (present > 1) & ((child.size <= workspace.nodesize) | (not search.classes.near_unit and looks_pure(child))):
        note_leaf(&self.leaves, tree, child)
    else:
        # Either step is undone or ignored if it does not apply, which costs less than a branch between them.
        note_pure_leaf(&self.leaves, tree, child.node, first_class(child))
        self.queue[self.queued] = child[0]
        self.queued += present > 1


cdef inline void split_node(ClassTreeBuilder* self, Workspace* workspace, Tree* tree) noexcept nogil:
    cdef Search* search = &self.splitter.search
    cdef const Column* column = &workspace.table.columns[search.best.column]
    cdef NodeRows children[2]
    cdef int present[2]
    cdef word high = 0
    cdef Py_ssize_t side, size = search.node.size, stride = class_stride(search.node.class_count)
    cdef const word* entries
    cdef Py_ssize_t left_size
    if search.node.lists != NULL:
        entries = search.node.lists + search.best.column * size
        left_size = count_left_entries(entries, size, search.best.low)
        high = entries[left_size] >> <int>ENTRY_RANK_SHIFT
    else:
        if not workspace.random_splits:
            high = mark_left_rows(
                column, search.node.rows, size, search.best.low, <uint64_t>search.best.value, workspace.goes_left
            )
        left_size = count_flags(workspace.goes_left, size)
    if not (workspace.random_splits or column.levels):
        defer_threshold(&workspace.thresholds, search.node.node, search.best.low, high)
    cdef NodeRows free = self.unused
    for side in range(2):
        children[side] = NodeRows(
            tree.size + side, size - left_size if side else left_size, free.rows + side * (left_size + LANES),
            free.payloads + side * (left_size + LANES), search.node.class_count, free.labels + side * stride,
            free.counts + side * stride, free.totals + side * stride, NULL,
        )
    self.unused = NodeRows(
        0, 0, free.rows + size + LANES, free.payloads + size + LANES, 0, free.labels + 2 * stride,
        free.counts + 2 * stride, free.totals + 2 * stride, NULL,
    )
    split_rows(search, workspace, children, present, self.keeps_gains)
    if search.node.lists != NULL:
        hand_down_lists(&self.presorted, search, workspace.table.rows.width, children, present)
    add_children(
        tree, search.node.node, search.best.column, search.best.value,
        max(search.argmax.best - search.squares / search.weight, 0.0),
    )
    self.leaves.results[search.node.node] = ArgmaxResult(0, 0, 0)
    for side in range(2):
        place_child(self, workspace, tree, children + side, present[side])


cdef inline int grow_nodes(ClassTreeBuilder* self, Workspace* workspace, Tree* tree) except -1 nogil:
    cdef Search* search = &self.splitter.search
    cdef Py_ssize_t at = 0, depth_end = 0, depth = 0
    cdef bint prefetches = workspace.table.columns[0].row_major_rows
    while at < self.queued and tree.size < workspace.node_limit:
        if at == depth_end:
            depth, depth_end = depth + 1, self.queued
            self.unused, self.presorted.unused = self.depths[depth % 2], self.presorted.depths[depth % 2]
        if prefetches and at + 1 < self.queued and self.queue[at + 1].size <= self.splitter.across_rows:
            prefetch_row_major(workspace.table, self.queue[at + 1].rows, self.queue[at + 1].size)
        begin_search(search, self.queue + at)
        enter_node(&workspace.profiler, search.node.size, workspace.mtry)
        if workspace.random_splits:
            find_random_split(search, workspace)
        else:
            find_best_split(&self.splitter, workspace)
        charge(&workspace.profiler, SEARCH)
        if search.best.column >= 0:
            split_node(self, workspace, tree)
        else:
            note_leaf(&self.leaves, tree, &search.node)
        charge(&workspace.profiler, PARTITION)
        at += 1
    for at in range(at, self.queued):
        note_leaf(&self.leaves, tree, self.queue + at)
    leave_nodes(&workspace.profiler)
    return 0


cdef inline int grow_class_tree(ClassTreeBuilder* self, Workspace* workspace, Tree* tree) except -1 nogil:
    cdef const Table* table = workspace.table
    cdef Py_ssize_t bags = 0
    survey_columns(&self.splitter, workspace)
    while bags < MAX_UNSPLIT_BAGS or bags * (table.rows.count + 64) * workspace.mtry < MAX_UNSPLIT_CELLS:
        draw_root(self, workspace, tree)
        grow_nodes(self, workspace, tree)
        set_thresholds(&workspace.thresholds, table, tree)
        draw_labels(&self.leaves, tree, self.splitter.search.classes.count, &workspace.stream)
        charge(&workspace.profiler, PARTITION)
        if tree.size > 1:
            return 0
        bags += 1
    return refuse("no column splits any bag that was drawn; look for constant columns or a tiny sampsize or classwt")
