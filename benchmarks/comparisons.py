"""flarerf against the other forests, on one core."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import flarerf as fr
from benchmarks import peers, shapes
from benchmarks.peers import OURS, PEERS, Contender
from benchmarks.shapes import Shape
from benchmarks.timing import Result, race


def _everyone(shape: Shape, without: str = "") -> dict[str, Contender]:
    return {OURS: peers.flarerf(shape)} | {
        name: make(shape) for name, make in PEERS.items() if name != without
    }


def _fit(work: str, shape: Shape, contenders: Mapping[str, Contender]) -> Result:
    seconds, models = race({name: own.fit for name, own in contenders.items()})
    accuracy = {
        name: shape.score(own.decode(own.predict(models[name], own.convert(shape.new_x))))
        for name, own in contenders.items()
    }
    return Result(work, seconds, accuracy=accuracy)


def fits(chosen: Mapping[str, Callable[[], Shape]], without: str = "") -> Iterator[Result]:
    for work, make in chosen.items():
        shape = make()
        yield _fit(work, shape, _everyone(shape, without))


def predictions() -> Iterator[Result]:
    forests = {
        "the paper's forest": shapes.paper(),
        "50 trees of 20,000 x 20": shapes.classes(20_000, 20, 4, 50),
    }
    for forest, shape in forests.items():
        contenders = _everyone(shape)
        models = {name: own.fit() for name, own in contenders.items()}
        for rows, count in {"20,000 rows": 20_000, "one row": 1}.items():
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
