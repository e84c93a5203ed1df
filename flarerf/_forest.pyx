"""The compiled entry: whole forests, without the GIL.

It trusts its arguments: `flarerf.forest` checks them, and passes C-contiguous arrays of the types that
`_forest.pyi` gives. The stages are in `_core`.
"""
from cpython.ref cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from flarerf._core.bag cimport list_out_of_bag, reset_weights
from flarerf._core.classify.buckets cimport MIN_BINNED_ROWS
from flarerf._core.classify.entries cimport Classes
from flarerf._core.classify.grow cimport Classifier, grow_classification_tree, make_classifier
from flarerf._core.classify.screen cimport MAX_SUMMED_CLASSES
from flarerf._core.contest cimport DOUBLE, choose_class
from flarerf._core.importance cimport Permuter, make_permuter, measure_drops
from flarerf._core.ledger cimport Ledger, enter_answers, enter_tree, make_ballot, make_ledger
from flarerf._core.memory cimport address_of, take
from flarerf._core.predict cimport Outcomes, Router, Stored, make_router, route_rows
from flarerf._core.proximity cimport Groups, count_partners, group_by_leaf
from flarerf._core.regress.grow cimport Regressor, grow_regression_tree, make_regressor
from flarerf._core.stream cimport (
    Stream, draws_used, index_by_rejection, pick, read_state, set_seed, skip, uniform, write_state,
)
from flarerf._core.table cimport Rows, Table, cell, index_column, make_table, rows_of
from flarerf._core.tally cimport Ballot, scores_for
from flarerf._core.tree cimport Node, Tree, make_tree
from flarerf._core.vector cimport widest_path
from flarerf._core.walk cimport find_leaves
from flarerf._core.watch cimport IMPORTANCE, SORT, TALLY, Watch, lap, note_work, start_laps
from flarerf._core.workshop cimport Workshop, make_workshop


def runnable_paths():
    """The vector paths that this processor can run, slowest first."""
    return ["portable", "avx2", "avx512"][:widest_path() + 1]


def seed_state(state, uint32_t seed):
    cdef Stream stream
    set_seed(&stream, seed)
    write_state(&stream, <uint32_t*>address_of(state))


def fill_uniform(state, out):
    cdef Stream stream
    cdef double* values = <double*>address_of(out)
    cdef Py_ssize_t i
    read_state(&stream, <uint32_t*>address_of(state))
    for i in range(len(out)):
        values[i] = uniform(&stream)
    write_state(&stream, <uint32_t*>address_of(state))


def fill_sample(state, out, int64_t count, pool, bint rounding):
    """R's sample(): from `pool` without replacement, or, if that is None, numbers below `count` with it."""
    cdef Stream stream
    cdef int64_t* values = <int64_t*>address_of(out)
    cdef int64_t* remaining = <int64_t*>address_of(pool)
    cdef Py_ssize_t i, slot
    read_state(&stream, <uint32_t*>address_of(state))
    for i in range(len(out)):
        values[i] = slot = pick(&stream, count) if rounding else index_by_rejection(&stream, count)
        if remaining != NULL:
            count -= 1
            values[i] = remaining[slot]
            remaining[slot] = remaining[count]
    write_state(&stream, <uint32_t*>address_of(state))


cdef class Index:
    """A plan's table and the keys of its columns. Once they are filled, growers share it and only read."""
    cdef Table table
    cdef object cells
    cdef list arena

    def __init__(self, plan):
        self.cells = plan.x.copy() if plan.synthetic else plan.x
        self.arena = [plan]
        make_table(
            &self.table, rows_of(self.cells, plan.levels), not plan.whole_weights, plan.class_count and plan.presorted,
            0 < plan.class_count <= MAX_SUMMED_CLASSES and len(plan.x) >= MIN_BINNED_ROWS, self.arena,
        )


cdef class Book:
    """Where a forest's trees are entered: a record, and the stream that settles tied votes."""
    cdef Ledger ledger
    cdef Stream stream
    cdef list arena

    def __init__(self, plan, record, state):
        self.arena = [plan, record]
        make_ledger(&self.ledger, record, plan, self.arena)
        read_state(&self.stream, <uint32_t*>address_of(state))

    @property
    def trees(self):
        return self.ledger.trees

    def save_state(self, state):
        write_state(&self.stream, <uint32_t*>address_of(state))


cdef class Grower:
    """One thread's means of growing trees, with room for `batch` of them."""
    cdef Workshop shop
    cdef Classifier classifier
    cdef Regressor regressor
    cdef Permuter permuter
    cdef Rows test
    cdef Tree* batch
    cdef Py_ssize_t batch_size
    cdef bint synthetic
    cdef readonly int64_t draws
    cdef list arena

    def __init__(self, plan, Index index, Py_ssize_t batch, pulse, profile):
        cdef Py_ssize_t i
        self.arena = [plan, index, pulse, profile]
        self.synthetic = plan.synthetic
        self.test = rows_of(plan.xtest, plan.levels)
        make_workshop(&self.shop, &index.table, plan, self.arena)
        self.shop.watch.pulse = <PyObject*>pulse
        self.shop.watch.profile = <int64_t*>address_of(profile)
        self.permuter.classes = plan.class_count
        self.permuter.shuffles = plan.shuffles
        if plan.class_count:
            self.permuter.labels = <int32_t*>address_of(plan.y)
            make_classifier(&self.classifier, &self.shop, Classes(
                plan.class_count, self.permuter.labels, <double*>address_of(plan.class_weights), plan.whole_weights
            ), self.arena)
        else:
            self.permuter.y = <double*>address_of(plan.y)
            make_regressor(&self.regressor, &self.shop, self.permuter.y, plan.presorted, self.arena)
        make_permuter(&self.permuter, &self.shop, self.arena)
        self.batch = <Tree*>take(self.arena, batch, sizeof(Tree))
        for i in range(batch):
            make_tree(&self.batch[i], plan, self.arena)

    cdef int index(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef Py_ssize_t column
        if self.shop.random_cuts:  # they read the cells themselves
            return 0
        for column in range(start, stop):
            index_column(self.shop.table, column, &self.shop.space)
            note_work(&self.shop.watch, 8 * self.shop.table.rows.count)
        lap(&self.shop.watch, SORT)
        return 0

    cdef int draw_synthetic_rows(self) except -1 nogil:
        """Refill the table's second half, each cell from a random real row."""
        cdef const Rows* rows = &self.shop.table.rows
        cdef Py_ssize_t row, column, real = rows.count // 2
        for row in range(real, rows.count):
            for column in range(rows.width):
                (<double*>rows.cells)[row * rows.width + column] = cell(rows, pick(&self.shop.stream, real), column)
        return self.index(0, rows.width)

    cdef int grow(self, Tree* tree) except -1 nogil:
        """Grow a tree, and find the leaves of its out-of-bag rows and of the test set."""
        cdef const Rows* rows = &self.shop.table.rows
        if self.synthetic:
            self.draw_synthetic_rows()
        if self.permuter.classes:
            grow_classification_tree(&self.classifier, &self.shop, tree)
        else:
            grow_regression_tree(&self.regressor, &self.shop, tree)
        tree.out_of_bag_count = list_out_of_bag(tree.bag_counts, rows.count, tree.out_of_bag)
        find_leaves(rows, tree.nodes, tree.out_of_bag, tree.out_of_bag_count, tree.out_of_bag_leaves)
        find_leaves(&self.test, tree.nodes, NULL, self.test.count, tree.test_leaves)
        return note_work(&self.shop.watch, (4 + self.permuter.classes) * (rows.count + self.test.count))

    cdef int permute(self, Tree* tree) except -1 nogil:
        lap(&self.shop.watch, TALLY)
        if self.permuter.shuffles:
            measure_drops(&self.permuter, &self.shop, tree)
            lap(&self.shop.watch, IMPORTANCE)
        return 0

    cdef void skip_lone_votes(self, const Tree* tree) noexcept nogil:
        """Use the draws of a forest of this tree alone, where a vote for class k takes k + 1."""
        cdef Py_ssize_t i
        for i in range(self.test.count):
            skip(&self.shop.stream, <int64_t>tree.test_leaves[i].value + 1)
        for i in range(tree.out_of_bag_count):
            skip(&self.shop.stream, <int64_t>tree.out_of_bag_leaves[i].value + 1)

    def index_columns(self, Py_ssize_t start, Py_ssize_t stop):
        with nogil:
            start_laps(&self.shop.watch)
            self.index(start, stop)

    def grow_forest(self, Book book, Py_ssize_t trees):
        """R's way: every tree draws from the book's stream, after the tally of the one before."""
        with nogil:
            self.shop.stream = book.stream
            start_laps(&self.shop.watch)
            for _ in range(trees):
                self.grow(self.batch)
                enter_answers(&book.ledger, self.batch, &self.shop.stream)
                self.permute(self.batch)
                enter_tree(&book.ledger, self.batch)
                lap(&self.shop.watch, TALLY)
            self.draws += draws_used(&self.shop.stream) - draws_used(&book.stream)
            book.stream = self.shop.stream

    def grow_batch(self, seeds):
        """Grow one tree per seed, each as R would after set.seed."""
        cdef const int64_t* seed = <int64_t*>address_of(seeds)
        cdef Py_ssize_t i
        self.batch_size = len(seeds)
        with nogil:
            start_laps(&self.shop.watch)
            for i in range(self.batch_size):
                set_seed(&self.shop.stream, seed[i])
                self.draws -= draws_used(&self.shop.stream)
                reset_weights(&self.shop.sampler)
                self.grow(&self.batch[i])
                if self.permuter.classes and self.permuter.shuffles:
                    self.skip_lone_votes(&self.batch[i])
                self.permute(&self.batch[i])
                self.draws += draws_used(&self.shop.stream)

    def enter_batch(self, Book book):
        cdef Py_ssize_t i
        with nogil:
            start_laps(&self.shop.watch)
            for i in range(self.batch_size):
                enter_answers(&book.ledger, &self.batch[i], &book.stream)
                enter_tree(&book.ledger, &self.batch[i])
            lap(&self.shop.watch, TALLY)


def walk_trees(nodes, starts, levels, cells, totals, leaves):
    """Add each row's votes or answers to `totals`, or write its leaf in each tree to `leaves`."""
    cdef Stored forest = Stored(<Node*>address_of(nodes), <int64_t*>address_of(starts), len(starts) - 1)
    cdef Rows rows = rows_of(cells, levels)
    cdef int classes = totals.shape[1] if totals is not None and totals.ndim == 2 else 0
    cdef Outcomes out = Outcomes(<double*>address_of(totals), classes, <int32_t*>address_of(leaves))
    cdef Watch watch
    cdef Router router
    memset(&watch, 0, sizeof(watch))
    arena = []
    make_router(&router, forest, &rows, arena)
    with nogil:
        route_rows(forest, &rows, &router, out, &watch)


def choose_classes(votes, double cast, cutoff, state, winners):
    """Hold each row's contest in turn. As in R's predict(), `state` is read but not advanced."""
    cdef const double* counts = <double*>address_of(votes)
    cdef int32_t* chosen = <int32_t*>address_of(winners)
    cdef Py_ssize_t row, rows = len(votes)
    cdef Stream stream
    cdef Ballot ballot
    arena = []
    make_ballot(&ballot, cutoff, arena)
    read_state(&stream, <uint32_t*>address_of(state))
    with nogil:
        for row in range(rows):
            chosen[row] = choose_class(
                scores_for(&ballot, counts + row * ballot.classes, cast), ballot.classes, &stream, DOUBLE
            )


def count_shared_leaves(leaves, partner_leaves, shared):
    """`leaves` is rows by trees and `partner_leaves` trees by rows."""
    cdef const int32_t* own = <int32_t*>address_of(leaves)
    cdef const int32_t* partners = <int32_t*>address_of(partner_leaves)
    cdef double* counts = <double*>address_of(shared)
    cdef Py_ssize_t row, rows = len(leaves)
    cdef Groups groups
    cdef Watch watch
    memset(&watch, 0, sizeof(watch))
    arena = []
    groups.trees, groups.rows = partner_leaves.shape
    groups.slots = max(leaves.max(initial=0), partner_leaves.max(initial=0)) + 3
    groups.starts = <int32_t*>take(arena, groups.trees * groups.slots, sizeof(int32_t))
    groups.members = <int32_t*>take(arena, groups.trees * groups.rows, sizeof(int32_t))
    with nogil:
        group_by_leaf(&groups, partners)
        for row in range(rows):
            count_partners(&groups, own + row * groups.trees, counts + row * groups.rows, &watch)
