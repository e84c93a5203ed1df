"""The kinds of case for what scripts do: files, draws, formulas, caret and the old randomForest."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from validation import forest_cases
from validation.case import OLD_VERSION, Case
from validation.forest_cases import kind
from validation.tables import CaseRng, random_table, with_computed_columns

# English order differs from the order of the bytes in each of these.
_WORDS = ["control", "T2D", "hid", "hId", "hEd", "_other", "Zürich", "zone 2", "zone.1", "école", "B", "a-b"]
_HEADINGS = [
    "a",
    "a",
    "a.1",
    "A b",
    "2nd",
    "",
    "x-y",
    "_z",
    ".5",
    "if",
    "NA",
    "größe",
    "%",
    " padded ",
    '" in quotes"',
    "X2nd",
]
_ODD_CELLS = [
    *(
        "NA",
        "",
        " ",
        "T",
        "FALSE",
        "true",
        " 7",
        "7 ",
        "+3",
        "007",
        "2147483648",
        "1e5",
        "1E-3",
        "1e",
        ".5",
        "5.",
    ),
    *(
        "Inf",
        "-inf",
        "NaN",
        "0x1F",
        "1L",
        "?",
        '"12"',
        '"a, b"',
        '"say ""so"""',
        '"two\nlines"',
        ' "c, d"',
        'a"b"c',
        '" e "',
        "it's",
        "#1",
    ),
]


def _digits(rng: CaseRng, most: int) -> str:
    return "".join(map(str, rng.randint(0, 10, rng.between(1, most))))


def _cells(rng: CaseRng, rows: int) -> list[str]:
    make = rng.one_of(
        lambda: f"{rng.one_of('', '-')}{_digits(rng, 3)}.{_digits(rng, 8)}",
        lambda: f"{_digits(rng, 9)}.{_digits(rng, 25)}",
        lambda: f"{_digits(rng, 2)}.{_digits(rng, 18)}e{rng.between(-330, 310)}",
        lambda: _digits(rng, 6),
        lambda: rng.one_of("TRUE", "FALSE", "T", "F"),
        lambda: rng.one_of(*_WORDS),
    )
    odd = [rng.one_of(*_ODD_CELLS) for _ in range(rng.between(0, 2))]
    return [rng.one_of(*odd) if odd and rng.chance(0.05) else make() for _ in range(rows)]


@kind(35)
def read_csv(rng: CaseRng) -> Case:
    rows, width = rng.one_of(3, 40, 1500), rng.between(2, 7)
    reading = {"stringsAsFactors": rng.chance(0.5), "header": rng.chance(0.85)}
    reading |= rng.one_of({}, {}, {"sep": ";", "dec": ","}, {"sep": "\t"}, {"na.strings": ["?", "NA", ""]})
    reading["strip.white"] = rng.chance(0.2)
    columns = [_cells(rng, rows) for _ in range(width)]
    lines = [
        [cell.replace(".", reading.get("dec", ".")) for cell in row] for row in zip(*columns, strict=True)
    ]
    if rng.chance(0.3):
        lines[2:] = [line[: rng.between(2, width)] if rng.chance(0.1) else line for line in lines[2:]]
    if reading["header"]:
        if rng.chance(0.2):
            lines = [[f"row {number}", *line] for number, line in enumerate(lines)]
        lines.insert(0, [rng.one_of(*_HEADINGS) for _ in range(width)])
    if rng.chance(0.3):
        lines.insert(rng.between(0, len(lines)), [])
    if rng.chance(0.2):
        lines, reading["skip"] = [["A title"], [], *lines], 2
    text = "".join(reading.get("sep", ",").join(line) + "\n" for line in lines)
    text = text.replace("\n", rng.one_of("\n", "\r\n"))
    return _sorting_case(rng, "read_csv", text, {}, reading=reading)


@kind(25)
def draws(rng: CaseRng) -> Case:
    n, again = rng.one_of(2, 7, 40, 200, 201, 700, 70_000), rng.chance(0.5)
    prob = rng.one_of(None, np.ones(n), rng.randint(0, 4, n) + (np.arange(n) < 2), rng.random_sample(n))
    size = rng.one_of(1, 2, 0.7 * min(n, 700), 3000 if again else n // 300)
    size = size if again or prob is None else min(size, np.count_nonzero(prob))
    extras = {"n": n, "size": max(size, 1), "replace": again, "prob": prob}
    return Case(
        "draws", None, None, 0, {}, extras | {"mean": rng.one_of(0.0, 9.1), "sd": rng.randint(0, 9, 3) / 7}
    )


@kind(10)
def sums(rng: CaseRng) -> Case:
    shape = (40, rng.one_of(2, 5, 300))
    exponents = rng.randint(0, rng.one_of(1, 20, 90), shape) + rng.one_of(0, 0, -600, -1080, 400)
    values = np.ldexp(rng.randint(-(10**6), 10**6, shape) / rng.one_of(8, 1000), exponents)
    return Case("sums", values + rng.one_of(0, 0, 1e9), None, 0)


def _table_text(rng: CaseRng, classes: int, *, missing: bool = False, wide: bool = False) -> str:
    """A file with the columns y, x.1 to x.4, group and flag, as a user might save it. `wide` adds 22."""
    rows = rng.between(45, 70)
    table = random_table(rng, rows, 1, classes, skew=rng.one_of(1, 1, 1.5))
    words = np.array(_WORDS)[rng.permutation(len(_WORDS))]
    frame = pd.DataFrame({"x 1": table.x["x1"].to_numpy() % 997})
    frame["y"] = words[table.y.codes] if classes else (np.abs(table.y) % 1000).round(rng.one_of(1, 2)) + 1
    frame["x 2"] = rng.randint(1, 10**7, rows) / 10**6
    frame["group"] = words[::-1][rng.permutation(rows) % rng.between(2, 3)]
    frame["x 3"], frame["x 4"] = rng.randint(1, 6, rows), rng.randint(1, 99, rows) / 10
    frame["flag"] = np.where(rng.random_sample(rows) < 0.5, "TRUE", "FALSE")
    if missing:
        frame["x 2"] = frame["x 2"].mask(np.arange(rows) % rng.between(7, 20) == 3)
    extra = {f"x {5 + at}": np.arange(rows) % 7 // 6 * rng.permutation(rows) for at in range(22 * wide)}
    return frame.assign(**extra).to_csv(index=False, na_rep="NA", float_format="%.15g")


def _sorting_case(rng: CaseRng, job: str, text: str, options: dict[str, Any], **extras: Any) -> Case:
    return Case(job, text, None, 0, options, extras, collation=rng.one_of("en", "en", "C"))


@kind(60)
def formula(rng: CaseRng) -> Case:
    classes, factors, missing = rng.one_of(0, 0, 2, 3), rng.chance(0.5), rng.chance(0.4)
    text = _table_text(rng, classes, missing=missing)
    left = rng.one_of("y", "log(y)", "sqrt(y)", "factor(y > 3)")
    if classes:
        left = rng.one_of("as.factor(y)", "y" if factors else "factor(y)")
    right = rng.one_of(
        ".",
        ".",
        ". - x.3",
        ". - (x.1 + flag)",
        "x.4 + group + x.2",
        "x.2 * group + x.1",
        "(x.1 + x.2 + x.4)^2",
    )
    rows = text.count("\n") - 1
    subset = rng.permutation(rows)[: rows * 3 // 4] if rng.chance(0.4) else None
    na_action = rng.one_of("omit", "roughfix" if factors and "." not in right.split() else "omit")
    na_action = "fail" if rng.chance(0.1 if missing else 0.7) else na_action
    options = {"ntree": rng.between(3, 15), "importance": rng.chance(0.4)}
    extras = {"formula": f"{left} ~ {right}", "subset": subset, "na_action": na_action}
    return _sorting_case(rng, "formula", text, options, reading={"stringsAsFactors": factors}, **extras)


@kind(20)
def partitions(rng: CaseRng) -> Case:
    table = random_table(rng, rng.one_of(12, 40, 333), 2, rng.one_of(0, 0, 2, 3, 5))
    extras = {
        "times": rng.between(1, 3),
        "p": rng.one_of(0.5, 0.7, 0.75, 0.8),
        "groups": rng.one_of(5, 5, 3, 8),
    }
    return Case("partitions", table.x, table.y, 0, {}, extras, tags=table.tags)


def _resampling(rng: CaseRng, *methods: str) -> dict[str, Any]:
    control: dict[str, Any] = {"method": rng.one_of("boot", "cv", "repeatedcv", "LGOCV", *methods)}
    control["number"] = rng.one_of(2, 3, 4, 10 if control["method"] == "cv" else 5)
    if control["method"] == "repeatedcv":
        control["repeats"] = rng.between(1, 2)
    if control["method"] == "LGOCV":
        control["p"] = rng.one_of(0.6, 0.75)
    return control


@kind(45)
def train(rng: CaseRng) -> Case:
    classes, formula = (
        rng.one_of(0, 0, 2, 2, 3),
        rng.one_of(None, "y ~ .", "y ~ .", "y ~ x.1 * group + x.2"),
    )
    control = _resampling(rng, "cv", "oob", "none", rng.one_of("LOOCV", "cv"))
    single, missing = control["method"] == "none", bool(formula) and rng.chance(0.2)
    settings = rng.one_of({}, {"tuneLength": rng.between(1, 5)}, {"tuneGrid": {"mtry": [4, 1, 2]}})
    settings = rng.one_of({}, {"tuneGrid": {"mtry": [3]}}) if single else settings
    roc = classes == 2 and control["method"] != "oob" and rng.chance(0.6)
    choices = [
        ("search", 0.2, "random"),
        ("sampling", 0.3 * bool(classes), rng.one_of("down", "up")),
        ("classProbs", roc + 0.3 * (classes > 0 and control["method"] != "oob"), True),
        ("savePredictions", 0.3 * (control["method"] not in ("oob", "none")), rng.one_of("all", "final")),
        ("index", 0.2 * (control["method"] == "cv"), {"first": np.arange(30), "second": np.arange(5, 37)}),
    ]
    control |= {name: value for name, share, value in choices if rng.chance(share)}
    if roc or rng.chance(0.3):
        settings["metric"] = "ROC" if roc else "Kappa" if classes else "Rsquared"
    text = _table_text(rng, classes, missing=missing, wide=rng.chance(0.15))
    if "classProbs" in control:  # caret then insists on classes that are valid names.
        text = text.translate(str.maketrans({"_": "Q", "-": "_"})).replace("zone 2", "zone2")
    options = {"ntree": rng.between(12, 25), "importance": rng.chance(0.4)}
    extras = {"formula": formula, "na_action": "omit" if missing else "fail", "control": control, "roc": roc}
    extras["subset"] = rng.permutation(45)[:43] if formula and rng.chance(0.2) else None
    reading = {"stringsAsFactors": formula is None or rng.chance(0.5)}
    return _sorting_case(rng, "train", text, options, reading=reading, settings=settings, **extras)


@kind(15)
def rfe(rng: CaseRng) -> Case:
    text, control = (
        _table_text(rng, rng.one_of(0, 2, 3)),
        _resampling(rng, rng.one_of("LOOCV", "cv", "cv")),
    )
    extras = {"control": control, "sizes": rng.one_of([2, 4], [1, 2, 3], [3, 20])}
    extras |= {"reading": {"stringsAsFactors": True}, "formula": rng.one_of(None, None, "y ~ .")}
    return _sorting_case(rng, "rfe", text, {"ntree": rng.between(8, 20)}, **extras)


@kind(25)
def confusion_matrix(rng: CaseRng) -> Case:
    # Tables of 6 rows are a known difference, and are left out: their exact p-value can be 0.34375, which R
    # computes one bit low and so prints as 0.3437.
    rows, classes = rng.one_of(7, 32, 160, 4000), rng.one_of(2, 2, 2, 3, 4, 9)
    labels = np.array(_WORDS)[rng.permutation(len(_WORDS))[:classes]]
    observed = np.minimum(*rng.randint(0, classes, (2, rows)))
    right = rng.random_sample(rows) < rng.one_of(0, 0.3, 0.8, 0.97, 1)
    predicted = np.where(right, observed, rng.randint(0, rng.one_of(1, classes, classes), rows))
    extras = {"mode": rng.one_of("sens_spec", "sens_spec", "prec_recall", "everything")}
    if classes == 2:
        extras |= rng.one_of({}, {"positive": str(labels[1])}, {"prevalence": 0.2})
    sides = (pd.Categorical.from_codes(codes, labels) for codes in (predicted, observed))
    return Case("confusion_matrix", *sides, 0, {}, extras)


@kind(60)
def old_version(rng: CaseRng) -> Case:
    """That version has no weights, and is wrong for factors of 32 levels or more."""
    table = forest_cases.small_table(rng, most_levels=20)
    if rng.chance(0.3):
        table = random_table(rng, rng.one_of(390, 2000), 6, rng.one_of(0, 2, 4), tag="390 to 2,000 rows")
    table = with_computed_columns(rng, table) if rng.chance(0.2) else table
    return forest_cases.forest_case(rng, table, rng.one_of(2, 7), weights=None, version=OLD_VERSION)


@kind(8)
def old_rfcv(rng: CaseRng) -> Case:
    case = forest_cases.rfcv(rng)
    return replace(case, options=case.options | {"version": OLD_VERSION})
