"""flarerf against the other forests, on one core."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import flarerf as fr
from benchmarks import peers, real_tables, shapes
from benchmarks.peers import OURS, PEERS, Contender
from benchmarks.shapes import Shape
from benchmarks.timing import Result, race


def _everyone(shape: Shape) -> dict[str, Contender]:
    able = {name: make for name, make in PEERS.items() if _can_fit(name, shape)}
    return {OURS: peers.flarerf(shape)} | {name: make(shape) for name, make in able.items()}


def _can_fit(peer: str, shape: Shape) -> bool:
    """pyfru panics on some factors, and a panic is no ordinary exception."""
    try:
        if peer == "pyfru" and (shape.x.dtypes == "category").any():
            PEERS[peer](shape).fit()
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        return False
    return True


def _fit(work: str, shape: Shape, contenders: Mapping[str, Contender]) -> Result:
    seconds, models = race({name: own.fit for name, own in contenders.items()})
    accuracy = {
        name: shape.score(own.decode(own.predict(models[name], own.convert(shape.new_x))))
        for name, own in contenders.items()
    }
    work = f"{work}, {shape.ntree:,} trees"
    return Result(work, seconds, accuracy=accuracy, regression=shape.regression)


def fits(chosen: Mapping[str, Callable[[], Shape]]) -> Iterator[Result]:
    for work, make in chosen.items():
        shape = make()
        size = "" if work[0].isdigit() else " {:,} x {:,}".format(*shape.x.shape)
        yield _fit(work + size, shape, _everyone(shape))


def factor_weights() -> Iterator[Result]:
    tables = {
        "20,001 x 20": shapes.with_factors(shapes.classes(20_001, 20, 2, 20)),
        "Adult": real_tables.TUNED["Adult"](),
    }
    for table, shape in tables.items():
        fits = {
            kind: peers.flarerf(shapes.weighted(shape, exact=kind == "exact")).fit
            for kind in ("exact", "inexact")
        }
        yield Result(f"Factors by kind of weights, {table}", race(fits)[0])


def predictions() -> Iterator[Result]:
    forests = {
        "the paper's forest": shapes.paper(),
        "LetterRecognition, 100 trees": replace(real_tables.TUNED["LetterRecognition"](), ntree=100),
        "daily SHARP, 100 trees": real_tables.TUNED["Daily SHARP, at least C"](),
        "20,000 x 20, 100 trees": shapes.classes(20_000, 20, 4, 100),
        "20,000 x 20, regression, 20 trees": shapes.numbers(20_000, 20, 20),
    }
    for forest, shape in forests.items():
        contenders = _everyone(shape)
        models = {name: own.fit() for name, own in contenders.items()}
        for rows, count in {"50,000 rows": 50_000, "one row": 1}.items():
            new = shape.new_rows(count)
            rivals = {
                name: partial(own.predict, models[name], own.convert(new)) for name, own in contenders.items()
            }
            yield Result(f"Predict {rows}, {forest}", race(rivals)[0])


def tools() -> Iterator[Result]:
    paper = shapes.paper()
    for table, shape in {"paper fold": paper, "3,000 x 20": shapes.classes(3000, 20, 4, 100)}.items():
        for work, option in {"permutation importance": "importance", "proximity": "proximity"}.items():
            rivals = {
                OURS: peers.flarerf(shape, **{option: True}).fit,
                "R": peers.random_forest_of_r(shape, f", {option}=TRUE").fit,
            }
            yield Result(f"Fit with {work}, {table}", race(rivals)[0])
    rivals = {
        OURS: lambda: fr.rfcv(paper.x, paper.y, seed=1, threads=1),
        "R": peers.in_r(paper, "randomForest::rfcv(x, y)").fit,
    }
    yield Result("rfcv, paper fold", race(rivals)[0])


def extra_trees() -> Iterator[Result]:
    chosen = {
        "paper fold": shapes.paper(),
        "20,000 x 20, 4 classes": shapes.classes(20_000, 20, 4, 50),
        "500 x 5,000, 2 classes": shapes.classes(500, 5000, 2, 100),
        "400 x 13, regression": shapes.numbers(400, 13, 500),
        "20,000 x 20, regression": shapes.numbers(20_000, 20, 20),
    }
    for table, shape in chosen.items():
        ours = peers.flarerf(shape, splits="random", replace=False, sampsize=len(shape.x))
        rivals = {OURS: ours, "scikit-learn": peers.scikit_learn(shape, "ExtraTrees")}
        yield _fit(f"Extra trees, {table}", shape, rivals)
