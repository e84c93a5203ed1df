"""The kinds of case for the forest and its tools. Each makes a table and a mix of options from a seed."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from validation.case import Case
from validation.tables import (
    CaseRng,
    Table,
    random_table,
    with_computed_columns,
    with_missing_values,
    with_text,
)

Maker = Callable[[CaseRng], Case]
MAKERS: dict[str, Maker] = {}
CYCLE: list[str] = []
SCRATCH = tempfile.TemporaryDirectory(prefix="flarerf-")


def kind(share: int) -> Callable[[Maker], Maker]:
    """Register a maker for `share` places in the cycle of kinds that the numbered cases go through."""

    def register(maker: Maker) -> Maker:
        MAKERS[maker.__name__] = maker
        CYCLE.extend([maker.__name__] * share)
        return maker

    return register


def small_table(rng: CaseRng, most_levels: int = 53, classes: int | None = None) -> Table:
    if classes is None:
        classes = rng.one_of(0, 0, 0, 0, 2, 2, 2, 3, 4, 4, 5, 8, 9, 20)
    rows = max(rng.one_of(12, 25, 40, 70, 130, 300), 2 * classes)
    most_levels *= rng.chance(0.4)
    return random_table(rng, rows, rng.one_of(1, 2, 3, 5, 8, 17), classes, most_levels=most_levels)


def _tool_table(rng: CaseRng, classes: int | None = None, most_levels: int = 10, columns: int = 2) -> Table:
    """Balanced, so that no fold lacks a class, and with too few levels for R's undefined empty leaves."""
    classes = rng.one_of(0, 0, 2, 3, 5) if classes is None else classes
    rows, columns = rng.between(36, 70), rng.between(columns, 8)
    return random_table(rng, rows, columns, classes, most_levels=most_levels * rng.chance(0.5), skew=1)


def _growth_options(rng: CaseRng, table: Table) -> dict[str, Any]:
    rows, columns = table.x.shape
    choices = [
        ("mtry", 0.5, lambda: rng.between(1, columns) if rng.chance(0.9) else rng.one_of(0, 1.5, 2.5, 99)),
        ("replace", 0.25, lambda: False),
        ("nodesize", 0.3, lambda: rng.between(1, 12)),
        ("maxnodes", 0.15, lambda: rng.between(2, 9)),
        ("sampsize", 0.15, lambda: rng.between(rows // 2, rows)),
        ("weights", 0.2 * (rows < 5000), lambda: rng.randint(1, rng.one_of(3, 1000), rows) / 7),
    ]
    if isinstance(table.y, pd.Categorical):
        classes = len(table.y.categories)
        choices += [
            ("classwt", 0.3, lambda: rng.randint(1, 20, classes)),
            ("cutoff", 0.2, lambda: _cutoff(rng, classes)),
        ]
    options = {name: make() for name, share, make in choices if rng.chance(share)}
    if isinstance(table.y, pd.Categorical) and rng.chance(0.25):
        groups = table.y
        if rng.chance(0.4):
            groups = options["strata"] = pd.Categorical(np.arange(rows) % rng.between(2, 4))
        options["sampsize"] = [rng.between((count + 1) // 2, count) for count in np.bincount(groups.codes)]
    return options


def _cutoff(rng: CaseRng, classes: int) -> Any:
    return rng.randint(1, 5, classes) / (4 * classes + 1)


def _result_options(rng: CaseRng, table: Table) -> dict[str, Any]:
    regression, few_rows = not isinstance(table.y, pd.Categorical), len(table.x) <= 600
    choices = [
        ("importance", 0.4, True),
        ("local_imp", 0.15, True),
        ("n_perm", 0.3 if regression else 0.03, rng.between(2, 3)),
        ("corr_bias", 0.25 if regression else 0.03, True),
        ("proximity", 0.3 * few_rows, True),
        ("norm_votes", 0.2, False),
        ("keep_inbag", 0.5, True),
        ("xtest", 0.4, table.new),
    ]
    options = {name: value for name, share, value in choices if rng.chance(share)}
    if "proximity" in options and rng.chance(0.5):
        options["oob_prox"] = rng.chance(0.3)
    if "xtest" in options and rng.chance(0.7):
        options["ytest"] = table.new_y
    return options


def forest_case(rng: CaseRng, table: Table, ntree: int, **fixed: Any) -> Case:
    options = {"ntree": ntree} | _growth_options(rng, table) | _result_options(rng, table) | fixed
    extras = {"new": pd.concat([table.new, table.x[:200]])}
    if isinstance(table.y, pd.Categorical):
        extras["cutoff"] = _cutoff(rng, len(table.y.categories))
    options = {name: value for name, value in options.items() if value is not None}
    return Case("random_forest", table.x, table.y, 0, options, extras, tags=table.tags)


def _tool_case(job: str, table: Table, options: dict[str, Any], **extras: Any) -> Case:
    return Case(job, table.x, table.y, 0, options, extras, tags=table.tags)


@kind(340)
def small(rng: CaseRng) -> Case:
    return forest_case(rng, small_table(rng), rng.one_of(1, 2, 4, 7, 12))


@kind(70)
def computed_columns(rng: CaseRng) -> Case:
    table = random_table(
        rng, rng.one_of(30, 150, 150, 1000), rng.between(1, 3), rng.one_of(0, 0, 0, 2, 3, 10)
    )
    return forest_case(rng, with_computed_columns(rng, table), 5)


@kind(20)
def text(rng: CaseRng) -> Case:
    table = random_table(rng, rng.between(60, 120), 5, rng.one_of(0, 3), most_levels=5)
    case = forest_case(rng, with_text(table), 4, xtest=None, ytest=None)
    return replace(case, extras=case.extras | {"new": case.x})


@kind(15)
def matrix(rng: CaseRng) -> Case:
    case = forest_case(rng, small_table(rng, most_levels=0), 4, xtest=None, ytest=None)
    return replace(case, x=case.x.to_numpy(), extras={"new": case.extras["new"].to_numpy()}, tags=("matrix",))


@kind(30)
def unsupervised(rng: CaseRng) -> Case:
    table = small_table(rng, most_levels=10, classes=0)
    case = forest_case(rng, table, 4, weights=None, local_imp=None, xtest=None, ytest=None)
    return replace(case, y=None)


@kind(60)
def tied_and_inexact(rng: CaseRng) -> Case:
    classes, rows = rng.one_of(2, 3, 4, 7, 12), rng.one_of(60, 200, 400, 1200)
    table = random_table(rng, rows, 6, classes, tag="heavy ties, inexact class weights", most_values=5)
    return forest_case(rng, table, 4, classwt=rng.random_sample(classes) + 0.05)


@kind(40)
def few_values(rng: CaseRng) -> Case:
    """Like real tables: binary or coarse columns, many of them, and many classes of which some are rare."""
    rows, columns = rng.one_of((200, 16), (1500, 16), (300, 180), (4000, 5))
    classes, values = rng.one_of(0, 2, 3, 7, 26, 26, 70), rng.one_of(2, 16, 250)
    table = random_table(rng, rows, columns, classes, tag="few values per column", most_values=values)
    return forest_case(rng, table, 3)


@kind(20)
def zero_inflated(rng: CaseRng) -> Case:
    """Most cells of each column are zero, and the rest are all different."""
    rows, classes = rng.one_of(600, 2500), rng.one_of(0, 2, 2, 4, 8, 12)
    table = random_table(rng, rows, 1, classes, tag="mostly zeros")
    cells = rng.random_sample((rows, 3)) * (rng.random_sample((rows, 3)) < rng.one_of(0.15, 0.5))
    x = table.x.assign(x2=cells[:, 0], x3=-cells[:, 1], x4=cells[:, 2] * table.x["x1"])
    return forest_case(rng, replace(table, x=x, new=x[:9], new_y=table.y[:9]), 3)


@kind(5)
def equal_shares(rng: CaseRng) -> Case:
    """Two levels have the same mix of classes. Rounding can still separate them, and leave a leaf empty."""
    mix = [0] * rng.between(1, 3) + [1] * rng.between(1, 3)
    codes = np.repeat([0, 1], [len(mix), len(mix) * rng.between(2, 9)])
    levels = [f"v{level}" for level in range(12)]
    x, new = (pd.DataFrame({"x1": pd.Categorical.from_codes(part, levels)}) for part in (codes, range(12)))
    x, new = x.assign(x2=np.arange(len(x))), new.assign(x2=0)  # Without x2, R could hang.
    y = pd.Categorical.from_codes(np.resize(mix, len(x)), ["c0", "c1"])
    options = {"ntree": 3, "replace": False, "sampsize": len(x), "nodesize": len(x)}
    options["classwt"] = rng.randint(1, 20, 2)
    return Case("random_forest", x, y, 0, options, {"new": new}, tags=("levels of equal class shares",))


@kind(15)
def many_levels(rng: CaseRng) -> Case:
    rows, levels = rng.one_of(60, 200, 500), rng.between(11, 53)
    table = random_table(
        rng, rows, 2, 2, tag="two classes, many levels, inexact class weights", most_values=3
    )
    codes = rng.randint(0, levels, rows)
    x = table.x.assign(x3=pd.Categorical.from_codes(codes, [f"v{level}" for level in range(levels)]))
    table = replace(table, x=x, new=x[:9], new_y=table.y[:9])
    return forest_case(rng, table, 5, classwt=rng.random_sample(2) + 0.05)


@kind(30)
def extreme_classwt(rng: CaseRng) -> Case:
    classes, rows = rng.one_of(2, 3, 4, 8, 11), rng.one_of(50, 300, 1500)
    table = random_table(rng, rows, 5, classes, tag="extreme class weights", most_levels=rng.one_of(0, 0, 8))
    classwt = 10.0 ** rng.randint(-rng.one_of(4, 7, 12), 1, classes)
    classwt[rng.permutation(classes)[:2]] = 1, 0.3 if classes > 2 else 10.0 ** -rng.between(1, 4)
    return forest_case(rng, table, 3, classwt=classwt)


@kind(20)
def paper_shaped(rng: CaseRng) -> Case:
    table = random_table(rng, rng.between(380, 400), 13, 4, tag="shaped like the paper's folds")
    return _tool_case("random_forest", table, {"ntree": 25, "mtry": 6, "xtest": table.new}, new=table.new)


@kind(45)
def thousands_of_rows(rng: CaseRng) -> Case:
    rows, classes = rng.one_of(700, 900, 2000, 5000), rng.one_of(0, 0, 2, 2, 3, 4, 6, 8, 15)
    levels = rng.one_of(0, 0, 0, 12)
    table = random_table(rng, rows, rng.between(2, 9), classes, tag="700 to 5,000 rows", most_levels=levels)
    return forest_case(rng, table, 2)


@kind(4)
def huge(rng: CaseRng) -> Case:
    """One class has over 65,535 draws, which the vector search counts in its widest fields."""
    rows, classes = rng.between(72_000, 80_000), rng.one_of(0, 2, 2, 3, 4, 7)
    table = random_table(rng, rows, 3, classes, tag="over 70,000 rows", skew=30)
    growth = {"replace": None, "sampsize": None, "strata": None, "maxnodes": None}
    return forest_case(rng, table, rng.between(1, 2), nodesize=None if classes else 50, **growth)


@kind(8)
def heavy_rows(rng: CaseRng) -> Case:
    """A row drawn thousands of times does not fit a packed entry. R allows no sampsize above the rows."""
    rows, classes = rng.one_of((600, 3), (6000, 20), (12_000, 8), (20_000, 4), (3000, 0))
    table = random_table(rng, rows, 4, classes, tag="rows drawn thousands of times")
    weights = np.ones(rows)
    weights[rng.randint(rows)] = rows * rng.one_of(3, 9, 30)
    return forest_case(rng, table, 2, weights=weights, replace=None, sampsize=None, strata=None)


@kind(15)
def wide(rng: CaseRng) -> Case:
    rows, columns = rng.one_of((30, 600), (100, 250), (500, 100))
    return forest_case(
        rng, random_table(rng, rows, columns, rng.one_of(0, 2, 5), tag="100 to 600 columns"), 3
    )


@kind(60)
def real(rng: CaseRng) -> Case:
    from validation.data_sets import DATA_SETS, real_table

    table = real_table(rng, rng.one_of(*DATA_SETS, "flares", "flares"))
    return forest_case(rng, with_computed_columns(rng, table) if rng.chance(0.3) else table, 4)


@kind(35)
def per_tree_streams(rng: CaseRng) -> Case:
    table = small_table(rng, most_levels=10)
    options = {"ntree": rng.between(2, 9), "importance": rng.chance(0.5)} | _growth_options(rng, table)
    return _tool_case("per_tree_streams", table, options | ({"xtest": table.new} if rng.chance(0.3) else {}))


def _joining_case(rng: CaseRng, job: str, **extras: Any) -> Case:
    """With enough trees that each row has votes. R's other tallies are not sound: see docs/parity.md."""
    table = _tool_table(rng)
    options = {"ntree": 30} | _result_options(rng, table)
    options |= {"weights": rng.randint(2, 4, len(table.x))} if rng.chance(0.2) else {}
    sound = ["out-of-bag proximity"]
    if not isinstance(table.y, pd.Categorical):
        sound += ["out-of-bag predicted", "test predicted"]
    elif rng.chance(0.6) or "norm_votes" in options:
        options["norm_votes"] = False
        sound += ["out-of-bag predicted", "out-of-bag votes", "out-of-bag times"]
    return _tool_case(job, table, options, new=table.new, sound=sound, **extras)


@kind(15)
def combine(rng: CaseRng) -> Case:
    return _joining_case(rng, "combine", sizes=[rng.between(36, 42) for _ in range(rng.between(2, 3))])


@kind(10)
def grow(rng: CaseRng) -> Case:
    case = _joining_case(rng, "grow", how_many=rng.between(36, 42))
    return replace(case, options=case.options | {"ntree": 37})


@kind(30)
def read_rds(rng: CaseRng) -> Case:
    table = small_table(rng, most_levels=rng.one_of(10, 53), classes=rng.one_of(0, 3, 5))
    case = forest_case(rng, table, 5, xtest=None, ytest=None, strata=None, sampsize=None)
    extras = {"new": case.extras["new"], "path": str(Path(SCRATCH.name, "forest.rds"))}
    return replace(
        case,
        job="read_rds",
        extras=extras | {"made_by": rng.one_of("formula", "formula", "x and y", "combine")},
    )


def _proximity_options(rng: CaseRng) -> dict[str, Any]:
    return {"ntree": rng.one_of(5, 30), "proximity": True, "oob_prox": rng.chance(0.5)}


@kind(15)
def outlier(rng: CaseRng) -> Case:
    case = _tool_case("outlier", _tool_table(rng), _proximity_options(rng))
    return replace(case, y=None) if rng.chance(0.2) else case


@kind(15)
def class_center(rng: CaseRng) -> Case:
    table = _tool_table(rng, rng.between(2, 4), most_levels=0)
    return _tool_case("class_center", table, _proximity_options(rng), n_nbr=rng.one_of(None, 4, 9, 15))


@kind(8)
def mds(rng: CaseRng) -> Case:
    table = random_table(rng, rng.one_of(30, 60, 400), 4, 3)
    return _tool_case("mds", table, _proximity_options(rng) | {"ntree": 40}, k=rng.between(1, 3))


@kind(25)
def partial_dependence(rng: CaseRng) -> Case:
    table = _tool_table(rng)
    extras = {"x_var": rng.one_of(*table.x)}
    if isinstance(table.y, pd.Categorical) and rng.chance(0.6):
        extras["which_class"] = rng.one_of(*table.y.categories)
    if rng.chance(0.4):
        extras["w"] = rng.randint(0, 9, len(table.x)) / 3
    if rng.chance(0.6):
        extras["n_pt"] = rng.between(1, 12)
    options = {"ntree": rng.between(3, 30), "corr_bias": rng.chance(0.2)}
    return _tool_case("partial_dependence", table, options, **extras)


@kind(10)
def na_roughfix(rng: CaseRng) -> Case:
    table = small_table(rng)
    return replace(_tool_case("na_roughfix", table, {}), x=with_missing_values(rng, table.x))


@kind(20)
def rf_impute(rng: CaseRng) -> Case:
    table = _tool_table(rng)
    options = {"ntree": rng.one_of(5, 40)} | ({"nodesize": 4} if rng.chance(0.3) else {})
    return replace(
        _tool_case("rf_impute", table, options, iter=rng.between(1, 3)), x=with_missing_values(rng, table.x)
    )


@kind(15)
def tune_rf(rng: CaseRng) -> Case:
    table = _tool_table(rng, columns=5)
    return _tool_case(
        "tune_rf",
        table,
        {"nodesize": 3} if rng.chance(0.3) else {},
        mtry_start=rng.one_of(None, 1, 3, 5),
        ntree_try=rng.between(5, 30),
        step_factor=rng.one_of(1.3, 1.5, 2, 3),
        improve=rng.one_of(0, 0.001, 0.05),
        do_best=rng.chance(0.2),
    )


@kind(25)
def create_folds(rng: CaseRng) -> Case:
    k = rng.one_of(2, 3, 5, 10, 25)
    return _tool_case("create_folds", small_table(rng), {}, k=k, return_train=rng.chance(0.3))


@kind(10)
def create_multi_folds(rng: CaseRng) -> Case:
    return _tool_case(
        "create_multi_folds", small_table(rng), {}, k=rng.between(2, 10), times=rng.between(1, 4)
    )


@kind(12)
def rfcv(rng: CaseRng) -> Case:
    scale, step = rng.one_of(("log", 0.5), ("log", 0.7), ("step", -1), ("step", -3))
    options = {"ntree": rng.between(2, 12)}
    return _tool_case(
        "rfcv", _tool_table(rng, columns=4), options, cv_fold=rng.between(3, 5), scale=scale, step=step
    )


@kind(6)
def rfcv_recursive(rng: CaseRng) -> Case:
    table, options = _tool_table(rng, columns=5, most_levels=0), {"ntree": rng.between(4, 12)}
    return _tool_case("rfcv_recursive", table, options, cv_fold=3, step=rng.one_of(-1, -2))


@kind(12)
def tune(rng: CaseRng) -> Case:
    ranges = {"mtry": [1, 2], "ntree": [rng.between(2, 6), 9]} | (
        {"nodesize": [1, 6]} if rng.chance(0.3) else {}
    )
    return _tool_case("tune", _tool_table(rng), {}, ranges=ranges, cross=rng.between(3, 5))
