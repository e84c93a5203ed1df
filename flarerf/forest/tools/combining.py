"""`combine` and `grow`: one forest from several."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import MAX_TREES, listed, whole_number
from flarerf.errors import InputError
from flarerf.forest.columns import named_table
from flarerf.forest.fingerprints import are_of_format_1, fingerprints, format_1_fingerprints
from flarerf.forest.fit import random_forest
from flarerf.forest.importance import Importances
from flarerf.forest.model import Forest
from flarerf.forest.predictors import Predictors, Schema
from flarerf.forest.response import Response, encode_response
from flarerf.forest.tally import Tally, empty_tally
from flarerf.forest.training_data import of_used_rows
from flarerf.forest.trees import Trees
from flarerf.r.stream import RRandom, as_stream
from flarerf.r.ties import max_col


def combine(*forests: Forest, seed: int | RRandom | None = None) -> Forest:
    """One forest with the trees of all, and the options of the first.

    If they were fitted on the same rows, their out-of-bag votes are pooled, and so is a shared test set's.
    As in R, the error curves are lost. Tied votes draw from `seed`: by default, from where the last forest's
    fit left its stream.
    """
    _require_alike(forests)
    first, sizes = forests[0], [forest.ntree for forest in forests]
    stream = forests[-1].stream if seed is None else as_stream(seed)
    same_rows = _share(forests, "x", [forest.out_of_bag for forest in forests])
    tests = [forest.test for forest in forests if forest.test]
    same_test = len(tests) == len(forests) and _share(forests, "xtest", tests)
    out_of_bag, test = empty_tally(first.classes), None
    with stream.exclusive():
        if same_rows:
            out_of_bag = _pool([forest.out_of_bag for forest in forests], forests, stream)
        if same_test:
            test = _pool(tests, forests, stream)
    trees, importances = _join_trees(forests), _pool_importances(forests, same_rows)
    bags = [forest.inbag for forest in forests if forest.inbag is not None]
    inbag = np.hstack(bags) if same_rows and len(bags) == len(forests) else None
    options = replace(
        first.options,
        ntree=whole_number("the number of trees", sum(sizes), highest=MAX_TREES),
        importance=importances.drops is not None,
        local_imp=importances.local is not None,
        proximity=out_of_bag.proximity is not None,
        keep_forest=trees is not None,
        keep_inbag=inbag is not None,
    )
    kept = {name: value for name, value in first.fingerprints.items() if same_test or name != "xtest"}
    return replace(
        first,
        options=options,
        trees=trees,
        out_of_bag=out_of_bag,
        test=test,
        importances=importances,
        inbag=inbag,
        seed=None,
        stream=stream,
        fingerprints=kept if same_rows else {},
        row_labels=first.row_labels if same_rows else None,
    )


def grow(
    forest: Forest,
    how_many: int,
    x: Any,
    *,
    xtest: Any = None,
    weights: Any = None,
    strata: Any = None,
    seed: int | RRandom | None = None,
    threads: int | None = None,
) -> Forest:
    """`forest` combined with `how_many` more trees. By default they go on from where it left its stream.

    A forest does not keep its training table, so pass `x` again, and `xtest`, `weights` and `strata` if the
    fit had them.
    """
    how_many = whole_number("how_many", how_many, highest=MAX_TREES)
    if "x" not in forest.fingerprints:
        raise InputError("this forest came from R or from several tables: fit another and use combine")
    x, weights, strata = _of_training_rows(forest, x, weights, strata)
    table = Predictors(forest.schema.encode(x, "x"), forest.schema)
    groups = None if strata is None else encode_response(strata, "classification", "strata")
    forest = _recognising(
        forest,
        x=table.cells,
        xtest=None if xtest is None else forest.schema.encode(xtest, "xtest"),
        weights=weights,
        strata=None if groups is None else groups.values,
    )
    # The stored options are in the order of the stored labels, so that order is not in doubt.
    y, groups = (
        labels and replace(labels, sorted_text=False) for labels in (forest.out_of_bag.truth, groups)
    )
    stream = forest.stream if seed is None else as_stream(seed)
    with stream.exclusive():
        more = random_forest(
            table,
            y,
            xtest=xtest,
            ytest=forest.test.truth if forest.test else None,
            weights=weights,
            strata=groups,
            seed=stream,
            threads=threads,
            **asdict(replace(forest.options, ntree=how_many)),
        )
        return combine(forest, more, seed=stream)


def _of_training_rows(forest: Forest, x: Any, *per_row: Any) -> tuple[Any, ...]:
    """`x` and the values per row, less the rows that `subset` or `na_action` left out of the fit."""
    if forest.row_labels is None:
        return x, *per_row
    frame = named_table(x, "x")
    labels = pd.RangeIndex(len(x)) if frame is None else frame.index
    if not labels.is_unique or ((rows := labels.get_indexer(forest.row_labels)) < 0).any():
        return x, *per_row
    kept = (of_used_rows(values, rows, len(labels)) for values in per_row)
    return np.asarray(x)[rows] if frame is None else frame.iloc[rows], *kept


def _recognising(forest: Forest, **tables: Any) -> Forest:
    """`forest` with today's fingerprints, if it was fitted on these tables."""
    stored, old = forest.fingerprints, are_of_format_1(forest.fingerprints)
    current = fingerprints(**tables)
    given = format_1_fingerprints(**tables) if old else current
    for name, table in tables.items():
        tally = {"x": forest.out_of_bag, "xtest": forest.test}.get(name)
        if given.get(name) != stored.get(name) or (old and tally and not _explains(forest, table, tally)):
            raise InputError(f"{name} must be the same as when the forest was fitted")
    return replace(forest, fingerprints=current)


def _explains(forest: Forest, cells: NDArray[np.float64] | None, tally: Tally) -> bool:
    """Whether the trees can have made this tally from these rows, which format 1's checksums cannot tell."""
    if forest.trees is None or cells is None:
        return True
    if tally.vote_counts is not None:
        return bool((forest.trees.totals(cells, tally.vote_counts.shape[1], None) >= tally.vote_counts).all())
    answers = forest.corrected(forest.trees.answers(forest.trees.leaves(cells, None)))
    means = tally.winners.values
    # A mean of some trees' answers lies between the least and the greatest of all.
    margin = 1e-9 * np.abs(answers).max()
    return not ((means < answers.min(axis=1) - margin) | (means > answers.max(axis=1) + margin)).any()


def _require_alike(forests: Sequence[Forest]) -> None:
    if not forests or not all(isinstance(forest, Forest) for forest in forests):
        raise InputError("combine takes one or more forests, as in combine(a, b) or combine(*forests)")
    first = forests[0]
    for other in forests[1:]:
        if other.task != first.task:
            raise InputError(f"cannot combine {first.task} and {other.task} forests")
        if first.classes is not None and not first.classes.equals(other.classes):
            raise InputError(
                f"the forests' classes differ: {listed(first.classes)} and {listed(other.classes)}"
            )
        _require_same_columns(first.schema, other.schema)
    # Forests of different rows can be combined, but not forests of the same rows with altered columns.
    by_rows: dict[tuple[int, bytes], int] = {}
    for forest in forests:
        if not are_of_format_1(hashes := forest.fingerprints):
            truth = forest.out_of_bag.truth
            rows = hashes["rows"], b"" if truth is None else truth.values.tobytes()
            if by_rows.setdefault(rows, hashes["x"]) != hashes["x"]:
                raise InputError(
                    "the forests were fitted on the same rows, but with columns that differ in order, sign "
                    "or scale; fit them on the same x"
                )


def _require_same_columns(first: Schema, other: Schema) -> None:
    if not first.names.equals(other.names):
        raise InputError(f"the forests' columns differ: {listed(first.names)} and {listed(other.names)}")
    if first.matrix != other.matrix:
        raise InputError("the forests' columns were made from the data in different ways")
    for position in first.factors.keys() | other.factors.keys():
        one, two = first.factors.get(position), other.factors.get(position)
        if not (one and two and one.ordered == two.ordered and one.levels.equals(two.levels)):
            raise InputError(f"the forests' levels differ in column {listed(first.names[[position]])}")


def _share(forests: Sequence[Forest], table: str, tallies: Sequence[Tally]) -> bool:
    """Whether the tallies are of the same rows. For forests from R, only their `y` can tell."""
    known = [forest.fingerprints for forest in forests if table in forest.fingerprints]
    # Fingerprints of different formats cannot be compared, so one of each format is allowed.
    distinct = {(are_of_format_1(hashes), hashes[table]) for hashes in known}
    truths = [tally.truth.values for tally in tallies if tally.truth is not None]
    return (
        len(distinct) == len(dict(distinct))
        and len({len(tally.answers) for tally in tallies}) == 1
        and all(np.array_equal(truth, truths[0]) for truth in truths)
    )


def _join_trees(forests: Sequence[Forest]) -> Trees | None:
    parts = [forest.trees for forest in forests if forest.trees is not None]
    if len(parts) < len(forests):
        return None
    means = [part.means for part in parts if part.means is not None]
    return Trees(
        np.concatenate([part.nodes for part in parts]),
        np.concatenate([[0], *(np.diff(part.starts) for part in parts)]).cumsum(),
        np.concatenate(means) if means else None,
        parts[0].levels,
    )


def _by_size(values: Sequence[NDArray[Any] | None], forests: Sequence[Forest]) -> NDArray[np.float64] | None:
    """The mean over all trees, from each forest's mean; None unless all have one."""
    total = 0.0
    for value, forest in zip(values, forests, strict=True):
        if value is None:
            return None
        total = total + value * forest.ntree
    return np.asarray(total) / sum(forest.ntree for forest in forests)


def _pool_importances(forests: Sequence[Forest], same_rows: bool) -> Importances:
    parts = [forest.importances for forest in forests]
    impurity = _by_size([part.impurity for part in parts], forests)
    assert impurity is not None
    squares = _by_size([None if part.drop_errors is None else part.drop_errors**2 for part in parts], forests)
    return Importances(
        impurity,
        _by_size([part.drops for part in parts], forests),
        None if squares is None else np.sqrt(squares),
        _by_size([part.local for part in parts], forests) if same_rows else None,
    )


def _pool(tallies: Sequence[Tally], forests: Sequence[Forest], stream: RRandom) -> Tally:
    first, answers = tallies[0], np.add.reduce([tally.answers for tally in tallies], dtype=np.int32)
    if first.vote_counts is None:
        votes, winners = None, _pool_means(tallies, forests, answers)
    else:
        votes = np.sum([tally.vote_counts for tally in tallies if tally.vote_counts is not None], axis=0)
        winners = _pool_winners(tallies, forests, votes, stream)
    return replace(
        first,
        winners=Response(winners, first.winners.classes),
        answers=answers,
        vote_counts=votes,
        errors=None,
        saved_rsq=None,
        proximity=_by_size([tally.proximity for tally in tallies], forests),
    )


def _pool_means(tallies: Sequence[Tally], forests: Sequence[Forest], answers: NDArray[Any]) -> NDArray[Any]:
    """R's mean by forest size, which is missing if any forest's is; there, the mean of all answers."""
    means = np.asarray(_by_size([tally.winners.values for tally in tallies], forests))
    with np.errstate(invalid="ignore"):
        pooled = np.nansum([tally.winners.values * tally.answers for tally in tallies], axis=0) / answers
    return np.where(np.isnan(means), pooled, means)


def _pool_winners(
    tallies: Sequence[Tally], forests: Sequence[Forest], votes: NDArray[Any], stream: RRandom
) -> NDArray[np.int32]:
    """The class with the most votes for its cutoff.

    R adds up shares as if they were counts, and ignores the cutoff. Its choice is made all the same, which
    keeps the stream in step, and stands wherever it is one of the best.
    """
    r_scores = np.zeros_like(votes)
    for tally, forest in zip(tallies, forests, strict=True):
        r_scores += np.nan_to_num(np.asarray(tally.votes)) * (forest.ntree if tally is forest.test else 1)
    choice = max_col(r_scores, stream)
    scores = votes / np.array(forests[0].options.cutoff)
    stands = scores[np.arange(len(scores)), choice] == scores.max(axis=1)
    return np.where(votes.any(axis=1), np.where(stands, choice, scores.argmax(axis=1)), -1).astype(np.int32)
