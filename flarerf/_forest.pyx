"""The compiled entry, which grows and traverses whole forests without the GIL. The stages are in `_core`.

Every array passes through a typed memoryview, which checks its type, layout and size. What the arrays hold is
trusted: `flarerf.forest` checks users' values, and `flarerf.forest.io` the trees that come from a file.
"""
from libc.stdint cimport int32_t, int64_t, uint32_t

from flarerf._core cimport bounds
from flarerf._core.accumulators cimport Accumulators, add_answers, add_tree, make_accumulators
from flarerf._core.bag cimport list_out_of_bag, reset_weights
from flarerf._core.classify.grow cimport ClassTreeBuilder, grow_class_tree, make_class_tree_builder
from flarerf._core.classify.node cimport FEW_CLASSES
from flarerf._core.importance cimport Permuter, make_permuter, measure_drops
from flarerf._core.memory cimport allocate, doubles_of, int32s_of, require_length
from flarerf._core.profiler cimport (
    IMPORTANCE, MEASURES, ROUTES, SIZE_BANDS, SORT, TALLY, Profiler, charge, make_profiler, note_work, start_clock,
)
from flarerf._core.proximity cimport LeafGroups, count_partners, group_by_leaf
from flarerf._core.ranking cimport READ_TOGETHER, Ranker, copy_row_major, make_ranker, rank_column
from flarerf._core.regress.grow cimport RegressionTreeBuilder, grow_regression_tree, make_regression_tree_builder
from flarerf._core.stream cimport (
    STATE_WORDS, Stream, draws_used, index_by_rejection, pick, read_state, set_seed, skip, uniform, write_state,
)
from flarerf._core.table cimport MAX_LEVELS, MAX_LISTED_ROWS, Rows, Table, cell, make_table, rows_of
from flarerf._core.tally cimport Cutoff, choose_class, make_cutoff
from flarerf._core.traverse.blocked cimport MAX_BLOCKED_ROWS
from flarerf._core.traverse.forest cimport Forest, Outputs, Traversal, make_traversal, traverse_forest
from flarerf._core.traverse.packed cimport PackedTree, make_packed_tree, pack_tree, traverse_packed
from flarerf._core.tree cimport Node, Tree, make_tree, nodes_of
from flarerf._core.vector cimport widest_path
from flarerf._core.workspace cimport Workspace, make_workspace

# These are the numbers that Python must agree on with the core. The names are in the order of the core's enums.
LIMITS = {
    "levels": MAX_LEVELS, "listed_rows": MAX_LISTED_ROWS, "listed_classes": FEW_CLASSES,
    "blocked_rows": MAX_BLOCKED_ROWS, "size_bands": SIZE_BANDS,
}
MEASURE_NAMES = ["sort", "bag", "search", "partition", "tally", "importance", "nodes", "candidates"]
ROUTE_NAMES = [
    "exact scan", "across columns", "across exactly", "two values", "histogram", "buckets", "sorted", "many classes",
    "wide counts", "presorted", "factor", "close call", "per row", "blocked", "partitioned", "packed",
]
require_length(len(MEASURE_NAMES), MEASURES)
require_length(len(ROUTE_NAMES), ROUTES)


def runnable_paths():
    """The vector paths that this processor can run, slowest first."""
    return ["portable", "avx2", "avx512"][:widest_path() + 1]


def error_bounds(double draws, double weight, double lightest, bint near_unit, double score, double largest_y):
    """The values of `_core/bounds.pxd` for one node, so that tests can hold them against exact fractions."""
    return {
        "gini_error_scale": bounds.gini_error_scale(draws, weight, near_unit),
        "single_precision_error": bounds.single_precision_error(score),
        "ulp_tolerance": bounds.ULP_TOLERANCE,
        "ceiling_margin": bounds.ceiling_margin(0, weight, lightest),
        "regression_error": bounds.regression_error(draws, largest_y),
    }


def read_past_block(bint overrun):
    """Read the last byte of a block, or the one after it, which shows whether the sanitizer guards the arena."""
    arena = []
    return (<char*>allocate(arena, 100, 1))[99 + overrun]


cdef int load_stream(Stream* stream, const uint32_t[::1] state) except -1:
    require_length(state.shape[0], STATE_WORDS + 1)
    read_state(stream, &state[0])
    return 0


cdef int save_stream(Stream* stream, uint32_t[::1] state) except -1:
    require_length(state.shape[0], STATE_WORDS + 1)
    write_state(stream, &state[0])
    return 0


def seed_state(uint32_t[::1] state not None, uint32_t seed):
    cdef Stream stream
    set_seed(&stream, seed)
    save_stream(&stream, state)


def fill_uniform(uint32_t[::1] state not None, double[::1] out not None):
    cdef Stream stream
    cdef Py_ssize_t i
    load_stream(&stream, state)
    for i in range(out.shape[0]):
        out[i] = uniform(&stream)
    save_stream(&stream, state)


def fill_sample(
    uint32_t[::1] state not None, int64_t[::1] out not None, int64_t count, int64_t[::1] pool, bint rounding
):
    """R's sample(): from `pool` without replacement or, if that is None, of numbers below `count` with it."""
    cdef Stream stream
    cdef Py_ssize_t i, slot
    load_stream(&stream, state)
    for i in range(out.shape[0]):
        out[i] = slot = pick(&stream, count) if rounding else index_by_rejection(&stream, count)
        if pool is not None:
            count -= 1
            out[i], pool[slot] = pool[slot], pool[count]
    save_stream(&stream, state)


cdef class RankedTable:
    """A plan's table and the ranks of its columns. Once they are filled, growers share it and only read."""
    cdef Table table
    cdef list arena

    def __init__(self, plan):
        cells = plan.x.copy() if plan.synthetic else plan.x
        self.arena = [plan, cells]
        make_table(&self.table, rows_of(cells, plan.levels), plan, self.arena)


cdef class Accumulator:
    """Where a forest's trees are added up: its output buffers, and the stream that settles tied votes."""
    cdef Accumulators accumulators
    cdef Stream stream
    cdef list arena

    def __init__(self, plan, buffers, const uint32_t[::1] state not None):
        self.arena = [plan, buffers]
        make_accumulators(&self.accumulators, buffers, plan, self.arena)
        load_stream(&self.stream, state)
        self.stream.old_version = plan.old_version

    @property
    def trees(self):
        return self.accumulators.trees

    def save_state(self, uint32_t[::1] state not None):
        save_stream(&self.stream, state)


cdef class Grower:
    """One thread's means of growing trees, with room for `batch_room` of them."""
    cdef Workspace workspace
    cdef Ranker ranker
    cdef ClassTreeBuilder class_builder
    cdef RegressionTreeBuilder regression_builder
    cdef Permuter permuter
    cdef Rows test
    cdef PackedTree packed
    cdef Tree* batch
    cdef Py_ssize_t batch_room, batch_size
    cdef int classes
    cdef bint synthetic
    cdef readonly int64_t draws
    cdef list arena

    def __init__(self, plan, RankedTable ranked not None, Py_ssize_t batch_room, on_check, counters):
        cdef Py_ssize_t i
        self.arena = [plan, ranked, on_check, counters]
        self.classes, self.synthetic, self.batch_room = plan.class_count, plan.synthetic, batch_room
        self.test = rows_of(plan.xtest, plan.levels)
        make_workspace(&self.workspace, &ranked.table, plan, self.arena)
        make_profiler(&self.workspace.profiler, on_check, counters)
        make_ranker(&self.ranker, len(plan.x), &self.workspace.space, self.arena)
        if self.classes:
            make_class_tree_builder(&self.class_builder, &self.workspace, plan, self.arena)
        else:
            make_regression_tree_builder(&self.regression_builder, &self.workspace, plan, self.arena)
        self.packed = make_packed_tree(plan.node_limit, self.arena)
        make_permuter(&self.permuter, &self.workspace, plan, self.arena)
        self.batch = <Tree*>allocate(self.arena, batch_room, sizeof(Tree))
        for i in range(batch_room):
            make_tree(&self.batch[i], plan, self.arena)

    cdef int rank(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef Py_ssize_t column
        if self.workspace.random_splits:  # They read the cells themselves.
            return 0
        for column in range(start, stop):
            rank_column(&self.ranker, self.workspace.table, column, (column - start) % READ_TOGETHER)
            note_work(&self.workspace.profiler, 8 * self.workspace.table.rows.count)
        copy_row_major(self.workspace.table, start, stop)
        charge(&self.workspace.profiler, SORT)
        return 0

    cdef int draw_synthetic_rows(self) except -1 nogil:
        """Refill the table's second half, each cell from a random real row."""
        cdef const Rows* rows = &self.workspace.table.rows
        cdef double* cells = <double*>rows.cells
        cdef Py_ssize_t row, column, real = rows.count // 2
        for row in range(real, rows.count):
            for column in range(rows.width):
                cells[row * rows.width + column] = cell(rows, pick(&self.workspace.stream, real), column)
        return self.rank(0, rows.width)

    cdef int grow(self, Tree* tree) except -1 nogil:
        """Grow a tree, and find the leaves of its out-of-bag rows and of the test set."""
        cdef const Rows* rows = &self.workspace.table.rows
        if self.synthetic:
            self.draw_synthetic_rows()
        if self.classes:
            grow_class_tree(&self.class_builder, &self.workspace, tree)
        else:
            grow_regression_tree(&self.regression_builder, &self.workspace, tree)
        tree.out_of_bag_count = list_out_of_bag(tree.bag_counts, rows.count, tree.out_of_bag)
        pack_tree(self.packed, tree.nodes, tree.size, rows.levels)
        traverse_packed(self.packed, rows, tree.nodes, tree.out_of_bag, tree.out_of_bag_count, tree.out_of_bag_leaves)
        traverse_packed(self.packed, &self.test, tree.nodes, NULL, self.test.count, tree.test_leaves)
        return note_work(&self.workspace.profiler, (4 + self.classes) * (rows.count + self.test.count))

    cdef int permute(self, Tree* tree) except -1 nogil:
        charge(&self.workspace.profiler, TALLY)
        if self.permuter.shuffles:
            measure_drops(&self.permuter, &self.workspace, tree)
            charge(&self.workspace.profiler, IMPORTANCE)
        return 0

    cdef void skip_lone_votes(self, const Tree* tree) noexcept nogil:
        """Use the draws that a forest of this tree alone would, where a vote for class k takes k + 1."""
        cdef Py_ssize_t i
        for i in range(self.test.count):
            skip(&self.workspace.stream, <int64_t>tree.test_leaves[i].value + 1)
        for i in range(tree.out_of_bag_count):
            skip(&self.workspace.stream, <int64_t>tree.out_of_bag_leaves[i].value + 1)

    def rank_columns(self, Py_ssize_t start, Py_ssize_t stop):
        if not 0 <= start <= stop <= self.workspace.table.rows.width:
            raise IndexError(f"the table has no columns {start} to {stop}")
        with nogil:
            start_clock(&self.workspace.profiler)
            self.rank(start, stop)

    def grow_forest(self, Accumulator accumulator not None, Py_ssize_t trees):
        """This is R's way: every tree draws from the one stream, after the tally of the tree before."""
        cdef Stream* stream = &self.workspace.stream
        with nogil:
            stream[0] = accumulator.stream
            start_clock(&self.workspace.profiler)
            for _ in range(trees):
                self.grow(self.batch)
                add_answers(&accumulator.accumulators, self.batch, stream)
                self.permute(self.batch)
                add_tree(&accumulator.accumulators, self.batch)
                charge(&self.workspace.profiler, TALLY)
            self.draws += draws_used(stream) - draws_used(&accumulator.stream)
            accumulator.stream = stream[0]

    def grow_batch(self, const int64_t[::1] seeds not None):
        """Grow one tree per seed, each as R would after set.seed."""
        cdef Py_ssize_t i
        if seeds.shape[0] > self.batch_room:
            raise IndexError(f"there is room for only {self.batch_room} trees")
        self.batch_size = seeds.shape[0]
        with nogil:
            for i in range(self.batch_size):
                set_seed(&self.workspace.stream, seeds[i])
                reset_weights(&self.workspace.sampler)
                self.grow(&self.batch[i])
                if self.classes and self.permuter.shuffles:
                    self.skip_lone_votes(&self.batch[i])
                self.permute(&self.batch[i])

    def add_batch(self, Accumulator accumulator not None):
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.batch_size):
                add_answers(&accumulator.accumulators, &self.batch[i], &accumulator.stream)
                add_tree(&accumulator.accumulators, &self.batch[i])


def traverse_trees(
    const Node[::1] nodes not None, const int64_t[::1] starts not None, levels, cells, totals, leaves, counters
):
    """Add each row's votes or answers to `totals`, or write its leaf in each tree to `leaves`."""
    cdef Forest forest = Forest(nodes_of(nodes), &starts[0], starts.shape[0] - 1)
    cdef Rows rows = rows_of(cells, levels)
    cdef int classes = totals.shape[1] if totals is not None and totals.ndim == 2 else 0
    cdef Outputs out = Outputs(
        doubles_of(totals, rows.count * max(classes, 1)), classes, int32s_of(leaves, rows.count * forest.trees)
    )
    cdef Profiler profiler
    cdef Traversal traversal
    if starts[forest.trees] > nodes.shape[0]:
        raise IndexError("the last tree ends past the last node")
    arena = []
    make_profiler(&profiler, None, counters)
    make_traversal(&traversal, forest, &rows, &profiler, arena)
    with nogil:
        traverse_forest(&traversal, forest, &rows, out, &profiler)


def choose_winners(
    const double[:, ::1] votes not None, double cast, shares, uint32_t[::1] state, bint old_version,
    int32_t[::1] winners not None,
):
    """Run each row's argmax in turn, and advance `state`. If that is None, a tie goes to the first class."""
    cdef Py_ssize_t row
    cdef Stream stream
    cdef Cutoff cutoff
    cdef bint draws = state is not None
    arena = []
    make_cutoff(&cutoff, shares, arena)
    require_length(votes.shape[1], cutoff.classes)
    require_length(winners.shape[0], votes.shape[0])
    if draws:
        load_stream(&stream, state)
    stream.old_version = old_version
    with nogil:
        for row in range(votes.shape[0]):
            winners[row] = choose_class(&cutoff, &votes[row, 0], cast, &stream if draws else NULL)
    if draws:
        save_stream(&stream, state)


def count_shared_leaves(leaves, partner_leaves, shared):
    """`leaves` is rows by trees, `partner_leaves` trees by partners, and `shared` rows by partners."""
    cdef Py_ssize_t row, rows = len(leaves)
    cdef LeafGroups groups
    cdef Profiler profiler
    groups.trees, groups.rows = partner_leaves.shape
    cdef const int32_t* own = int32s_of(leaves, rows * groups.trees)
    cdef const int32_t* partners = int32s_of(partner_leaves, groups.trees * groups.rows)
    cdef double* counts = doubles_of(shared, rows * groups.rows)
    arena = []
    make_profiler(&profiler, None, None)
    groups.slots = max(leaves.max(initial=0), partner_leaves.max(initial=0)) + 3
    groups.starts = <int32_t*>allocate(arena, groups.trees * groups.slots, sizeof(int32_t))
    groups.members = <int32_t*>allocate(arena, groups.trees * groups.rows, sizeof(int32_t))
    with nogil:
        group_by_leaf(&groups, partners)
        for row in range(rows):
            count_partners(&groups, own + row * groups.trees, counts + row * groups.rows, &profiler)
