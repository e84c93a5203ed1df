"""Turning a filled record into the parts of a fitted forest."""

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


def finish_trees(record: OutputBuffers, plan: Plan) -> Trees | None:
    if record.tree_starts is None:
        return None
    return Trees(record.nodes, record.tree_starts, record.node_means, plan.levels)


def finish_importances(record: OutputBuffers, options: Options) -> Importances:
    impurity = record.impurity / options.ntree
    if not options.importance:
        return Importances(impurity)
    means = record.drop_sums / options.ntree
    with np.errstate(invalid="ignore", over="ignore"):
        errors = np.sqrt((record.drop_squares / options.ntree - means * means) / options.ntree)
        local = None if record.row_drops is None else record.row_drops / record.out_of_bag.answers
    return Importances(impurity, means, errors, local)


def finish_tallies(
    record: OutputBuffers, plan: Plan, options: Options, y: Response, ytest: Response | None, threads: int
) -> tuple[Tally, Tally | None]:
    """The out-of-bag tally, and the test set's."""

    def finish(sheet: TallyBuffers, truth: Response | None, name: str) -> Tally:
        errors = None if truth is None else sheet.errors
        if y.classes is not None:
            winners = Response(sheet.predicted, y.classes)
            return Tally(winners, truth, sheet.answers, sheet.votes, errors, None, name, options.norm_votes)
        winners = Response(np.where(sheet.answers > 0, sheet.predicted + plan.centre, np.nan), None)
        variance = None if sheet.truth is None else rsq_variance(sheet.truth, len(y))
        return Tally(winners, truth, sheet.answers, None, errors, variance, name)

    out_of_bag = finish(record.out_of_bag, y, "OOB")
    test = None if record.test is None else finish(record.test, ytest, "Test")
    real = slice(len(y) // 2 if plan.synthetic else len(y))
    if plan.synthetic:
        winners, votes = out_of_bag.winners.take_rows(real), record.out_of_bag.votes[real]
        out_of_bag = replace(
            out_of_bag,
            winners=winners,
            truth=None,
            answers=out_of_bag.answers[real],
            vote_counts=votes,
            errors=None,
        )
    if options.proximity and (trees := finish_trees(record, plan)):
        leaves = trees.leaves(plan.x[real], threads)
        counted = (
            record.bag_counts.T[real] == 0 if options.oob_prox and record.bag_counts is not None else None
        )
        out_of_bag = replace(out_of_bag, proximity=proximity(leaves, counted=counted))
        if test and plan.xtest is not None:
            test_leaves = trees.leaves(plan.xtest, threads)
            shares = proximity(test_leaves, np.vstack([test_leaves, leaves]))
            if y.classes is None:
                # In regression R divides by the number of trees twice, and leaves the diagonal empty.
                shares /= options.ntree
                np.fill_diagonal(shares, 0)
            test = replace(test, proximity=shares)
    return out_of_bag, test
