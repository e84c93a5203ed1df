"""Turning the core's filled buffers into the parts of a fitted forest."""

from dataclasses import replace

import numpy as np

from flarerf.forest.buffers import OutputBuffers, TallyBuffers
from flarerf.forest.importance import Importances
from flarerf.forest.options import Options
from flarerf.forest.plan import Plan
from flarerf.forest.proximity import proximity
from flarerf.forest.response import Response
from flarerf.forest.tally import Tally, rsq_variance
from flarerf.forest.trees import Trees


def finish_trees(buffers: OutputBuffers, plan: Plan) -> Trees | None:
    if buffers.tree_starts is None:
        return None
    return Trees(buffers.nodes, buffers.tree_starts, buffers.node_means, plan.levels)


def finish_importances(buffers: OutputBuffers, options: Options) -> Importances:
    impurity = buffers.impurity / options.ntree
    if not options.importance:
        return Importances(impurity)
    means = buffers.drop_sums / options.ntree
    with np.errstate(invalid="ignore", over="ignore"):
        errors = np.sqrt((buffers.drop_squares / options.ntree - means * means) / options.ntree)
        local = None if buffers.row_drops is None else buffers.row_drops / buffers.out_of_bag.answers
    return Importances(impurity, means, errors, local)


def finish_tallies(
    buffers: OutputBuffers, plan: Plan, options: Options, y: Response, ytest: Response | None, threads: int
) -> tuple[Tally, Tally | None]:
    """The out-of-bag tally, and the test set's."""

    def finish(filled: TallyBuffers, truth: Response | None, name: str) -> Tally:
        errors = None if truth is None else filled.errors
        truth = None if truth is None else replace(truth, values=truth.values.copy())
        if y.classes is not None:
            winners = Response(filled.predicted, y.classes)
            return Tally(winners, truth, filled.answers, filled.votes, errors, None, name, options.norm_votes)
        winners = Response(np.where(filled.answers > 0, filled.predicted + plan.centre, np.nan), None)
        variance = None if filled.truth is None else rsq_variance(filled.truth, len(y))
        return Tally(winners, truth, filled.answers, None, errors, variance, name)

    out_of_bag = finish(buffers.out_of_bag, y, "OOB")
    test = None if buffers.test is None else finish(buffers.test, ytest, "Test")
    real = slice(len(y) // 2 if plan.synthetic else len(y))
    if plan.synthetic:
        winners, votes = out_of_bag.winners.take_rows(real), buffers.out_of_bag.votes[real]
        out_of_bag = replace(
            out_of_bag,
            winners=winners,
            truth=None,
            answers=out_of_bag.answers[real],
            vote_counts=votes,
            errors=None,
        )
    if options.proximity and (trees := finish_trees(buffers, plan)):
        leaves = trees.leaves(plan.x[real], threads)
        counted = (
            buffers.bag_counts.T[real] == 0 if options.oob_prox and buffers.bag_counts is not None else None
        )
        out_of_bag = replace(out_of_bag, proximity=proximity(leaves, counted=counted))
        if test and plan.xtest is not None:
            test_leaves = trees.leaves(plan.xtest, threads)
            test = replace(test, proximity=proximity(test_leaves, np.vstack([test_leaves, leaves])))
    return out_of_bag, test
