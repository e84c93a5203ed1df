"""flarerf's side of the jobs that scripts do around a forest. script_answers.R has R's side."""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import flarerf as fr
from flarerf import caret
from flarerf.r import arithmetic
from flarerf.r.factors import CharacterDtype
from validation.case import Answers
from validation.forest_answers import job, node_table, prefixed, whole_forest


def _keywords(named_as_in_r: dict[str, Any]) -> dict[str, Any]:
    """`stringsAsFactors` becomes `strings_as_factors`, and `na.strings` becomes `na_strings`."""
    return {re.sub(r"\.|(?=[A-Z])", "_", name).lower(): value for name, value in named_as_in_r.items()}


def _read_text(text: str, reading: dict[str, Any], collation: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        path.write_bytes(text.encode())
        return fr.read_csv(path, **_keywords(reading), collation=collation)


def _lines(texts: Any) -> str:
    return "\n".join(map(str, texts))


def _printed(value: Any) -> str:
    return _lines(line.rstrip() for line in str(value).splitlines()).rstrip()


def _row_names(index: pd.Index) -> str:
    return _lines(index + 1 if index.dtype.kind == "i" else index)


def _type_in_r(dtype: Any) -> str:
    if isinstance(dtype, pd.CategoricalDtype):
        return "character" if isinstance(dtype, CharacterDtype) else "factor"
    return {"b": "logical", "i": "integer", "f": "numeric"}[dtype.kind]


def _frame_answers(frame: pd.DataFrame) -> Answers:
    found: Answers = {
        "names": _lines(frame.columns),
        "types": _lines(map(_type_in_r, frame.dtypes)),
        "row_names": _row_names(frame.index),
    }
    for number, (_, column) in enumerate(frame.items(), 1):
        if column.dtype.kind == "O":
            found[f"levels of column {number}"] = _lines(column.cat.categories)
        found[f"column {number}"] = column if column.dtype.kind == "O" else column.astype(float)
    return found


def _caret_arguments(data: pd.DataFrame, formula: str | None, **rows: Any) -> dict[str, Any]:
    if formula is None:
        return {"x": data.drop(columns="y"), "y": data["y"]}
    return {"x": formula, "data": data, **rows}


@job
def read_csv(x: str, y: None, options: Answers, reading: Answers, collation: str) -> Answers:
    return _frame_answers(_read_text(x, reading, collation))


@job
def draws(x: None, y: None, options: Answers, mean: Any, sd: Any, **sampling: Any) -> Answers:
    stream = options["seed"]
    return {
        "sample": stream.sample(**sampling) + 1,
        "rnorm": stream.rnorm(50, mean, sd),
        "runif": stream.runif(5, mean, mean + sd),
    }


@job
def sums(x: Any, y: None, options: Answers) -> Answers:
    return {
        "sums": arithmetic.r_row_sums(x),
        "row_means": arithmetic.r_row_means(x),
        "means": arithmetic.r_mean_by_row(x),
        "variances": list(map(arithmetic.r_variance, x)),
        "correlation": arithmetic.r_correlation(x[0], x[1]),
    }


@job
def formula(x: str, y: None, options: Answers, reading: Answers, collation: str, **model: Any) -> Answers:
    data = _read_text(x, reading, collation)
    forest = fr.random_forest(model.pop("formula"), data=data, **model, **options)
    data = data.dropna() if model["na_action"] == "roughfix" else data
    return {
        "trees": node_table(forest),
        "columns": _lines(forest.importance().index),
        "importance": forest.importance(),
        "rows": _row_names(forest.predicted.index),
        "predicted": forest.predicted,
        "printed": str(forest),
        "predict": forest.predict(data),
        "shares": None if forest.classes is None else forest.predict_proba(data),
    }


@job
def own_table(
    x: str,
    y: None,
    options: Answers,
    reading: Answers,
    target: str | None,
    classes: bool,
    drop: list[str],
    collation: str,
) -> Answers:
    data = fr.read_csv(x, **_keywords(reading), collation=collation)
    options = options | {name: data[options[name]] for name in ("weights", "strata") if name in options}
    table = data.drop(columns=[target, *drop], errors="ignore")
    response = (
        None if target is None else fr.as_factor(data[target]) if classes else data[target].astype(float)
    )
    forest = fr.random_forest(table, response, **options)
    return prefixed("the table's", _frame_answers(data)) | whole_forest(forest, table)


@job
def partitions(x: Any, y: Any, options: Answers, times: int, p: float, groups: int) -> Answers:
    found = {
        "partition": np.concatenate(caret.create_data_partition(y, times, p, groups=groups, **options)) + 1,
        "resample": np.concatenate(caret.create_resample(y, times, **options)) + 1,
    }
    if isinstance(y, pd.Categorical):
        found |= {"down": caret.down_sample(x, y, **options), "up": caret.up_sample(x, y, **options)}
    return found


@job
def train(
    x: str,
    y: None,
    options: Answers,
    reading: Answers,
    formula: str | None,
    subset: Any,
    na_action: str,
    control: Answers,
    settings: Answers,
    roc: bool,
    collation: str,
) -> Answers:
    data = _read_text(x, reading, collation)
    summary = caret.two_class_summary if roc else caret.default_summary
    model = caret.train(
        **_caret_arguments(data, formula, subset=subset, na_action=na_action),
        tr_control=caret.train_control(**_keywords(control), summary_function=summary, collation=collation),
        **_keywords(settings),
        **options,
        workers=2,
        progress=False,
    )
    found = {
        "trees": node_table(model.final_model),
        "columns": _lines(model.final_model.importance().index),
        "best": model.best_tune["mtry"],
        "printed": _printed(model),
        "predict": model.predict(data.dropna()),
        "importance": caret.var_imp(model).importance,
        "printed_importance": _printed(caret.var_imp(model, seed=options["seed"])),
    }
    if len(model.results):
        found |= {"results": model.results, "scores": _lines(model.results.columns)}
    if model.resample is not None:
        resample = model.resample.sort_values("Resample")
        found |= {"resample": resample.drop(columns="Resample"), "resamples": _lines(resample["Resample"])}
    if model.pred is not None:
        pred = model.pred[["mtry", "rowIndex", "pred"]]
        found["pred"] = pred.assign(rowIndex=pred["rowIndex"] + 1).sort_values(list(pred))
    return found


@job
def rfe(
    x: str,
    y: None,
    options: Answers,
    reading: Answers,
    formula: str | None,
    control: Answers,
    sizes: list[int],
    collation: str,
) -> Answers:
    data, control = _read_text(x, reading, collation), caret.rfe_control(**control, collation=collation)
    arguments = _caret_arguments(data, formula)
    model = caret.rfe(**arguments, sizes=sizes, rfe_control=control, progress=False, **options)
    return {
        "trees": node_table(model.fit),
        "results": model.results,
        "chosen": _lines(model.opt_variables),
        "printed": _printed(model),
        "predict": model.predict(data),
        "importance": caret.var_imp(model),
        "important": _lines(caret.var_imp(model).index),
    }


@job
def confusion_matrix(x: Any, y: Any, options: Answers, **settings: Any) -> Answers:
    found = caret.confusion_matrix(x, y, **settings)
    return {
        "table": found.table,
        "by_class": found.by_class,
        "overall": found.overall.iloc[[0, 1, 4]],
        "intervals and tests": found.overall.iloc[[2, 3, 5, 6]],
        "printed": _printed(found),
    }
