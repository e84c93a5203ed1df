"""Entering finished trees, in order, into the arrays of a `flarerf.forest.record.Record`."""
from cpython.ref cimport PyObject
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from flarerf._core.memory cimport address_of, take
from flarerf._core.stream cimport Stream
from flarerf._core.tally cimport Ballot, Tally, average_answers, count_votes
from flarerf._core.tree cimport Node, Tree

cdef struct Ledger:
    PyObject* record
    Py_ssize_t trees        # entered so far
    int classes             # 0 in regression
    int shuffles
    double centre           # added to the stored means of a regression tree
    Tally out_of_bag
    Tally test
    double* impurity        # per column
    double* drop_sums       # columns x (classes + 1)
    double* drop_squares
    double* row_drops       # columns x rows, or NULL
    int32_t* bag_counts     # trees x rows, or NULL
    int64_t* tree_starts    # NULL if trees are not kept
    Node* nodes
    double* means
    Py_ssize_t node_room


cdef inline int make_ballot(Ballot* ballot, object cutoff, list arena) except -1:
    ballot.classes = len(cutoff)
    ballot.cutoff = <double*>address_of(cutoff if len(set(cutoff)) > 1 else None)
    ballot.scores = <double*>take(arena, ballot.classes, sizeof(double))
    return 0


cdef inline int make_tally(Tally* tally, object sheet, object plan, list arena) except -1:
    tally.rows = len(sheet.answers)
    tally.answers = <int32_t*>address_of(sheet.answers)
    tally.errors = <double*>address_of(sheet.errors)
    if plan.cutoff is None:
        tally.y = <double*>address_of(sheet.truth)
        tally.means = <double*>address_of(sheet.predicted)
        return 0
    make_ballot(&tally.ballot, plan.cutoff, arena)
    tally.labels = <int32_t*>address_of(sheet.truth)
    tally.votes = <double*>address_of(sheet.votes)
    tally.winners = <int32_t*>address_of(sheet.predicted)
    tally.draws = <int32_t*>take(arena, tally.rows, sizeof(int32_t))
    tally.judged = <int64_t*>take(arena, tally.ballot.classes, sizeof(int64_t))
    tally.missed = <int64_t*>take(arena, tally.ballot.classes, sizeof(int64_t))
    return 0


cdef inline int make_ledger(Ledger* ledger, object record, object plan, list arena) except -1:
    """`ledger` starts zeroed."""
    ledger.record = <PyObject*>record
    ledger.classes = plan.class_count
    ledger.shuffles = plan.shuffles
    ledger.centre = plan.centre
    make_tally(&ledger.out_of_bag, record.out_of_bag, plan, arena)
    if record.test is not None:
        make_tally(&ledger.test, record.test, plan, arena)
    ledger.impurity = <double*>address_of(record.impurity)
    ledger.drop_sums = <double*>address_of(record.drop_sums)
    ledger.drop_squares = <double*>address_of(record.drop_squares)
    ledger.row_drops = <double*>address_of(record.row_drops)
    ledger.bag_counts = <int32_t*>address_of(record.bag_counts)
    ledger.tree_starts = <int64_t*>address_of(record.tree_starts)
    return 0


cdef inline void enter_answers(Ledger* ledger, const Tree* tree, Stream* stream) noexcept nogil:
    cdef Tally* out_of_bag = &ledger.out_of_bag
    cdef Tally* test = &ledger.test
    if ledger.classes:
        if test.rows:
            count_votes(test, ledger.trees, NULL, tree.test_leaves, test.rows, stream)
        count_votes(
            out_of_bag, ledger.trees, tree.out_of_bag, tree.out_of_bag_leaves, tree.out_of_bag_count, stream
        )
    else:
        average_answers(test, ledger.trees, NULL, tree.test_leaves, test.rows)
        average_answers(out_of_bag, ledger.trees, tree.out_of_bag, tree.out_of_bag_leaves, tree.out_of_bag_count)


cdef inline void enter_drops(Ledger* ledger, const Tree* tree) noexcept nogil:
    cdef Py_ssize_t used, column, k, i, width = ledger.classes + 1
    cdef const double* row_drops = tree.row_drops
    cdef double drop
    for used in range(tree.used_count):
        column = tree.used_columns[used]
        for k in range(width):
            drop = tree.drops[used * width + k]
            ledger.drop_sums[column * width + k] += drop
            ledger.drop_squares[column * width + k] += drop * drop
        if row_drops != NULL:
            for _ in range(ledger.shuffles):
                for i in range(tree.out_of_bag_count):
                    ledger.row_drops[column * ledger.out_of_bag.rows + tree.out_of_bag[i]] += row_drops[i]
                row_drops += tree.out_of_bag_count


cdef inline int make_room(Ledger* ledger, Py_ssize_t nodes) except -1 with gil:
    record = <object>ledger.record
    record.reserve(nodes, ledger.trees + 1)
    ledger.nodes = <Node*>address_of(record.nodes)
    ledger.means = <double*>address_of(record.node_means)
    ledger.node_room = len(record.nodes)
    return 0


cdef inline int keep_tree(Ledger* ledger, const Tree* tree) except -1 nogil:
    cdef Py_ssize_t i, start = ledger.tree_starts[ledger.trees]
    if start + tree.size > ledger.node_room:
        make_room(ledger, start + tree.size)
    memcpy(ledger.nodes + start, tree.nodes, tree.size * sizeof(Node))
    ledger.tree_starts[ledger.trees + 1] = start + tree.size
    if not ledger.classes:
        for i in range(tree.size):
            ledger.means[start + i] = tree.means[i] + ledger.centre
            if tree.nodes[i].jump == 0:
                ledger.nodes[start + i].value = ledger.means[start + i]
    return 0


cdef inline int enter_tree(Ledger* ledger, const Tree* tree) except -1 nogil:
    """Enter all but the tree's answers, which come first because they use draws, and move on to the next."""
    cdef Py_ssize_t i, rows = ledger.out_of_bag.rows
    for i in range(tree.size // 2):
        ledger.impurity[tree.splits[i].column] += tree.splits[i].gain
    enter_drops(ledger, tree)
    if ledger.bag_counts != NULL:
        memcpy(ledger.bag_counts + ledger.trees * rows, tree.bag_counts, rows * sizeof(int32_t))
    if ledger.tree_starts != NULL:
        keep_tree(ledger, tree)
    ledger.trees += 1
    return 0
