"""Growing one regression tree, breadth first as R does."""
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy, memmove

from flarerf._core.bag cimport draw_bag, draw_column, refill
from flarerf._core.contest cimport DOUBLE, Contest, wins
from flarerf._core.memory cimport take
from flarerf._core.quicksort cimport r_order
from flarerf._core.regress.search cimport Gaps, Slice, find_level_means, gather_keys, make_gaps, search_column
from flarerf._core.table cimport MAX_LEVELS, Column, cell
from flarerf._core.tree cimport Node, Tree, add_children
from flarerf._core.vector cimport word
from flarerf._core.watch cimport BAG, PARTITION, enter_node, lap, leave_nodes, note_work
from flarerf._core.workshop cimport Workshop

cdef struct Stretch:
    int32_t start
    int32_t size

cdef struct Regressor:
    const double* y_of_row  # centred
    word* rows              # the bag, rearranged so that each node is a stretch of it
    double* y               # in step with `rows`
    Stretch* stretches      # per node
    Gaps gaps

cdef struct Choice:
    int column  # -1 if none was taken
    double threshold
    double gain
    int last_drawn


cdef inline int make_regressor(Regressor* own, const Workshop* shop, const double* y, list arena) except -1:
    cdef Py_ssize_t size = shop.sampler.drawn_count
    own.y_of_row = y
    own.rows = <word*>take(arena, size, sizeof(word))
    own.y = <double*>take(arena, size, sizeof(double))
    own.stretches = <Stretch*>take(arena, shop.node_limit, sizeof(Stretch))
    return make_gaps(&own.gaps, size, arena)


cdef inline double running_mean(double mean, Py_ssize_t seen, double value) noexcept nogil:
    return (seen * mean + value) / (seen + 1)


cdef inline void find_means(const double* y, Py_ssize_t left_size, Py_ssize_t size, double* means) noexcept nogil:
    """Each step of a running mean waits for a division, so the two children take theirs side by side."""
    cdef double left = 0, right = 0
    cdef Py_ssize_t i, shared = min(left_size, size - left_size)
    for i in range(shared):
        left = running_mean(left, i, y[i])
        right = running_mean(right, i, y[left_size + i])
    for i in range(shared, left_size):
        left = running_mean(left, i, y[i])
    for i in range(shared, size - left_size):
        right = running_mean(right, i, y[left_size + i])
    means[0] = left
    means[1] = right


cdef inline int search_slice(Regressor* own, Workshop* shop, Slice node, Choice* choice) except -1 nogil:
    cdef Contest contest = Contest(0, 1)
    cdef double score
    choice[0] = Choice(-1, 0, 0, 0)
    own.gaps.held = 0
    for _ in range(shop.mtry):
        choice.last_drawn = draw_column(&shop.pool, &shop.stream)
        score = search_column(&own.gaps, shop, node, choice.last_drawn)
        if wins(&contest, score, &shop.stream, DOUBLE):
            choice.column = choice.last_drawn
            choice.threshold = own.gaps.held
        note_work(&shop.watch, 2 * node.size + 16)
    refill(&shop.pool)
    choice.gain = contest.best
    return 0


cdef inline void bring_in_stray_row(Regressor* own, Workshop* shop, Slice node, int last_drawn) noexcept nogil:
    """When no row goes left, R drops the slice's last row and makes a left child of some row of the bag."""
    gather_keys(&own.gaps, &shop.table.columns[last_drawn], node, shop.space.keys)
    r_order(shop.space.keys, node.size, shop.space.pairs, shop.space.ordered)
    cdef word stray = shop.sampler.drawn[node.rows - own.rows + shop.space.ordered[0]]
    memmove(node.rows + 1, node.rows, (node.size - 1) * sizeof(word))
    memmove(node.y + 1, node.y, (node.size - 1) * sizeof(double))
    node.rows[0] = stray
    node.y[0] = own.y_of_row[stray]


cdef inline Py_ssize_t split_slice(Regressor* own, Workshop* shop, Slice node, Choice* choice) noexcept nogil:
    """Move the left rows to the front, in order, and return their count. A factor's threshold becomes its set."""
    cdef const Column* column = &shop.table.columns[choice.column]
    cdef double means[MAX_LEVELS]
    cdef word* right_rows = shop.space.spare
    cdef double* right_y = own.gaps.scores
    cdef double y, value, threshold = choice.threshold
    cdef Py_ssize_t i, left_size = 0
    cdef uint64_t left_levels = 0
    cdef word row
    if column.levels:
        find_level_means(column, node, means)
        for i in range(column.levels):
            left_levels |= <uint64_t>(means[i] < threshold) << i
        choice.threshold = left_levels
    for i in range(node.size):
        row, y = node.rows[i], node.y[i]
        value = means[column.keys[row]] if column.levels else cell(&shop.table.rows, row, choice.column)
        node.rows[left_size] = right_rows[i - left_size] = row
        node.y[left_size] = right_y[i - left_size] = y
        left_size += value <= threshold
    memcpy(node.rows + left_size, right_rows, (node.size - left_size) * sizeof(word))
    memcpy(node.y + left_size, right_y, (node.size - left_size) * sizeof(double))
    if left_size == 0:
        bring_in_stray_row(own, shop, node, choice.last_drawn)
    return min(max(left_size, 1), node.size - 1)


cdef inline int grow_regression_tree(Regressor* own, Workshop* shop, Tree* tree) except -1 nogil:
    cdef Py_ssize_t i, node = 0, left, left_size, size = shop.sampler.drawn_count
    cdef Stretch stretch
    cdef Slice rows
    cdef Choice choice
    cdef double mean = 0
    draw_bag(&shop.sampler, tree.bag_counts, &shop.stream, &shop.watch)
    for i in range(size):
        own.rows[i] = shop.sampler.drawn[i]
        own.y[i] = own.y_of_row[own.rows[i]]
        mean = running_mean(mean, i, own.y[i])
    own.stretches[0] = Stretch(0, size)
    tree.nodes[0] = Node(0, 0, 0)
    tree.means[0] = mean
    tree.size = 1
    lap(&shop.watch, BAG)
    while node < tree.size and tree.size < shop.node_limit:
        stretch = own.stretches[node]
        if stretch.size > shop.nodesize or node == 0:
            rows = Slice(own.rows + stretch.start, own.y + stretch.start, stretch.size, stretch.size * tree.means[node])
            enter_node(&shop.watch, rows.size, shop.mtry)
            search_slice(own, shop, rows, &choice)
            if choice.column >= 0:
                left_size = split_slice(own, shop, rows, &choice)
                left = add_children(tree, node, choice.column, choice.threshold, choice.gain)
                own.stretches[left] = Stretch(stretch.start, left_size)
                own.stretches[left + 1] = Stretch(stretch.start + left_size, rows.size - left_size)
                find_means(rows.y, left_size, rows.size, tree.means + left)
                lap(&shop.watch, PARTITION)
        node += 1
    leave_nodes(&shop.watch)
    for node in range(tree.size):
        if tree.nodes[node].jump == 0:
            tree.nodes[node].value = tree.means[node]
    return 0
