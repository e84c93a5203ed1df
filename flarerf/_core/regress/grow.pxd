"""Growing one regression tree, breadth first as R does."""
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy, memmove

from flarerf._core.bag cimport draw_bag
from flarerf._core.memory cimport take
from flarerf._core.partition cimport SMALL_SET_WORDS, keep_members
from flarerf._core.regress.order cimport Slice, few_keys, find_level_means, rank_levels, sort_slice
from flarerf._core.regress.search cimport Gaps, Offer, cut_slice, make_gaps, search_slice
from flarerf._core.table cimport MAX_LEVELS, Column, cell
from flarerf._core.tree cimport Node, Tree, add_children
from flarerf._core.vector cimport LANES, splat, store, word
from flarerf._core.watch cimport BAG, PARTITION, enter_node, lap, leave_nodes, note_work
from flarerf._core.workshop cimport Workshop

cdef enum:
    CHAINS = 4

cdef struct Stretch:
    int32_t start
    int32_t size
    word* lists

cdef struct Regressor:
    const double* y      # by row, centred
    word* rows           # the bag, rearranged so that each node is a stretch of it
    Stretch* stretches   # per node
    word* members        # a set of rows, empty between splits
    bint presorted
    Py_ssize_t lists     # per node; 0 if columns are sorted as they are drawn
    word* depths[2]      # the lists of one depth are read while those of the next are written
    word* unused         # the first free word at the next depth
    Gaps gaps


cdef inline int make_regressor(
    Regressor* own, const Workshop* shop, const double* y, bint presorted, list arena
) except -1:
    cdef Py_ssize_t size = shop.sampler.drawn_count
    cdef int i
    own.y = y
    own.rows = <word*>take(arena, size, sizeof(word))
    own.stretches = <Stretch*>take(arena, shop.node_limit, sizeof(Stretch))
    own.members = <word*>take(arena, shop.table.rows.count // 32 + SMALL_SET_WORDS, sizeof(word))
    own.presorted = presorted
    make_gaps(&own.gaps, shop, y, arena)
    for i in range(2):
        own.depths[i] = <word*>take(arena, size * (shop.table.rows.width * presorted + LANES), sizeof(word))
    return 0


cdef inline double running_mean(double mean, double seen, double value) noexcept nogil:
    return (seen * mean + value) / (seen + 1)


cdef inline void find_means(const Regressor* own, Py_ssize_t first, Py_ssize_t stop, double* means) noexcept nogil:
    """Each step of a running mean waits for a division, so several nodes take theirs side by side."""
    cdef const word* rows[CHAINS]
    cdef Py_ssize_t nodes[CHAINS]
    cdef Py_ssize_t left[CHAINS]
    cdef double seen[CHAINS]
    cdef double mean[CHAINS]
    cdef const double* y = own.y
    cdef Py_ssize_t i, j, steps, longest
    for j in range(CHAINS):
        left[j] = 0
    while True:
        longest = 0
        for j in range(CHAINS):
            if left[j] == 0 and first < stop:
                nodes[j], seen[j], mean[j] = first, 0, 0
                rows[j], left[j] = own.rows + own.stretches[first].start, own.stretches[first].size
                first += 1
            longest = j if left[j] > left[longest] else longest
        steps = left[longest]
        if steps == 0:
            return
        for j in range(CHAINS):
            if left[j] == 0:  # with no node to take, it doubles another
                nodes[j], seen[j], mean[j] = nodes[longest], seen[longest], mean[longest]
                rows[j], left[j] = rows[longest], left[longest]
            steps = min(steps, left[j])
        for i in range(steps):
            for j in range(CHAINS):
                mean[j] = running_mean(mean[j], seen[j], y[rows[j][i]])
                seen[j] += 1
        for j in range(CHAINS):
            means[nodes[j]] = mean[j]
            rows[j] += steps
            left[j] -= steps


cdef inline int list_bag(Regressor* own, Workshop* shop, const int32_t* counts, word* lists) except -1 nogil:
    """Write the bag in the order of each column that has many values."""
    cdef Py_ssize_t c, i, j, rows = shop.table.rows.count
    cdef word* repeats = shop.space.spare
    cdef const word* order
    own.lists = 0
    for c in range(shop.table.rows.width):
        if few_keys(&shop.table.columns[c]):
            continue
        own.gaps.list_of[c] = own.lists
        own.lists += 1
        order = shop.table.columns[c].order
        for i in range(rows):
            repeats[i] = counts[order[i]]
        for i in range(rows):
            store(lists, splat(order[i]))
            for j in range(LANES, repeats[i]):
                lists[j] = order[i]
            lists += repeats[i]
        note_work(&shop.watch, rows)
    return 0


cdef inline void bring_in_stray_row(Regressor* own, Workshop* shop, const Slice* node, int last_drawn) noexcept nogil:
    """When no row goes left, R drops the slice's last row and makes a left child of some row of the bag."""
    cdef double means[MAX_LEVELS]
    cdef word ranks[MAX_LEVELS]
    rank_levels(&shop.table.columns[last_drawn], node, means, ranks)
    sort_slice(&shop.table.columns[last_drawn], ranks, node, &shop.space, True)
    memmove(node.rows + 1, node.rows, (node.size - 1) * sizeof(word))
    node.rows[0] = shop.sampler.drawn[node.rows - own.rows + shop.space.ordered[0]]


cdef inline Py_ssize_t mark_left_rows(Regressor* own, Workshop* shop, const Slice* node, Offer* best) noexcept nogil:
    """Put the left rows in `own.members` and count them. A factor's threshold becomes its set of levels."""
    cdef const Column* column = &shop.table.columns[best.column]
    cdef double means[MAX_LEVELS]
    cdef double threshold = best.threshold
    cdef const word* ordered
    cdef Py_ssize_t i, left_size = 0
    cdef uint64_t stored_left = 0, dealt_left = 0
    cdef word row, goes_left
    cdef bint by_key = not shop.random_cuts and few_keys(column) and (column.levels or best.left_size)
    if node.lists != NULL and best.left_size and not few_keys(column):
        ordered = node.lists + own.gaps.list_of[best.column] * node.size
        for i in range(best.left_size):
            own.members[ordered[i] // 32] |= 1u << (ordered[i] % 32)
        return best.left_size
    if column.levels and shop.random_cuts:
        dealt_left = <uint64_t>threshold
    elif column.levels:
        find_level_means(column, node, means)
        for i in range(column.levels):  # R stores one set but deals the rows by another
            stored_left |= <uint64_t>(means[i] < threshold) << i
            dealt_left |= <uint64_t>(means[i] <= threshold) << i
        best.threshold = stored_left
    elif by_key:
        dealt_left = (<uint64_t>2 << column.keys[best.low_row]) - 1
    for i in range(node.size):
        row = node.rows[i]
        if by_key:
            goes_left = (dealt_left >> column.keys[row]) & 1
        elif column.levels:
            goes_left = (dealt_left >> (<int>cell(&shop.table.rows, row, best.column) - 1)) & 1
        else:
            goes_left = cell(&shop.table.rows, row, best.column) <= threshold
        own.members[row // 32] |= goes_left << (row % 32)
        left_size += goes_left
    return left_size


cdef inline Stretch open_child(
    Regressor* own, const Workshop* shop, const word* rows, Py_ssize_t size, bint listed
) noexcept nogil:
    cdef Stretch child = Stretch(rows - own.rows, size, NULL)
    if listed and size > shop.nodesize:
        child.lists = own.unused
        own.unused += size * own.lists + LANES
    return child


cdef inline void split_slice(
    Regressor* own, Workshop* shop, Tree* tree, Py_ssize_t parent, const Slice* node, Offer* best, int last_drawn
) noexcept nogil:
    cdef Py_ssize_t i, left_size = mark_left_rows(own, shop, node, best), rows = shop.table.rows.count
    cdef Py_ssize_t child = add_children(tree, parent, best.column, best.threshold, best.score)
    # When a side is empty R moves one row by hand, which the lists do not follow.
    cdef bint lopsided = left_size == 0 or left_size == node.size, listed = node.lists != NULL and not lopsided
    if left_size == 0:
        bring_in_stray_row(own, shop, node, last_drawn)
    left_size = min(max(left_size, 1), node.size - 1)
    cdef Stretch left = open_child(own, shop, node.rows, left_size, listed)
    cdef Stretch right = open_child(own, shop, node.rows + left_size, node.size - left_size, listed)
    own.stretches[child], own.stretches[child + 1] = left, right
    if left.lists != NULL or right.lists != NULL:
        keep_members(node.lists, node.size * own.lists, 0, own.members, rows, shop.chosen, left.lists, right.lists)
    if not lopsided:
        keep_members(node.rows, node.size, 0, own.members, rows, shop.chosen, shop.space.spare, shop.space.keys)
        memcpy(node.rows, shop.space.spare, left_size * sizeof(word))
        memcpy(node.rows + left_size, shop.space.keys, (node.size - left_size) * sizeof(word))
    for i in range(left_size + lopsided):
        own.members[node.rows[i] // 32] = 0


cdef inline int plant_root(Regressor* own, Workshop* shop, Tree* tree) except -1 nogil:
    cdef Py_ssize_t size = shop.sampler.drawn_count
    draw_bag(&shop.sampler, tree.bag_counts, &shop.stream, &shop.watch)
    memcpy(own.rows, shop.sampler.drawn, size * sizeof(word))
    own.stretches[0] = Stretch(0, size, NULL)
    if own.presorted:
        list_bag(own, shop, tree.bag_counts, own.depths[0])
        own.stretches[0].lists = own.depths[0] if own.lists else NULL
    tree.nodes[0] = Node(0, 0, 0)
    tree.size = 1
    lap(&shop.watch, BAG)
    return 0


cdef inline int grow_regression_tree(Regressor* own, Workshop* shop, Tree* tree) except -1 nogil:
    cdef Py_ssize_t node = 0, depth_end = 0
    cdef int last_drawn = 0, depth = 0
    cdef Stretch stretch
    cdef Slice rows
    cdef Offer best
    plant_root(own, shop, tree)
    while node < tree.size and tree.size < shop.node_limit:
        if node == depth_end:
            depth += 1
            depth_end = tree.size
            find_means(own, node, depth_end, tree.means)
            own.unused = own.depths[depth % 2]
        stretch = own.stretches[node]
        if stretch.size > shop.nodesize or node == 0:
            rows = Slice(own.rows + stretch.start, stretch.size, stretch.lists, own.y, stretch.size * tree.means[node])
            enter_node(&shop.watch, rows.size, shop.mtry)
            if shop.random_cuts:
                cut_slice(&own.gaps, shop, &rows, &best)
            else:
                last_drawn = search_slice(&own.gaps, shop, &rows, &best)
            if best.column >= 0:
                split_slice(own, shop, tree, node, &rows, &best, last_drawn)
                lap(&shop.watch, PARTITION)
        node += 1
    find_means(own, depth_end, tree.size, tree.means)
    leave_nodes(&shop.watch)
    for node in range(tree.size):
        if tree.nodes[node].jump == 0:
            tree.nodes[node].value = tree.means[node]
    return 0
