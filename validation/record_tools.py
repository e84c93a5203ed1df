"""Records R's answers to a few of the harness's cases, so that the tests need no R.

Usage: make validate-record
"""

import gzip
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import numpy as np

from validation.case import Answers, Case
from validation.cases import case_of_kind
from validation.r_process import RError, answers_of_r, ask

FOLDER = Path(__file__).parents[1] / "tests" / "recorded"
_ANSWERS = FOLDER / "tools.json.gz"
# A kind of case, the options that it must have, and how many to take.
_WANTED = [
    ("small", {"corr_bias", "ytest"}, 4),
    ("small", {"proximity", "xtest", "n_perm"}, 2),
    ("small", {"proximity", "ytest", "classwt"}, 2),
    ("small", {"norm_votes", "cutoff"}, 2),
    ("unsupervised", set(), 1),
    ("per_tree_streams", set(), 3),
    ("combine", set(), 3),
    ("grow", set(), 2),
    ("read_rds", set(), 10),
    *((kind, set(), 5) for kind in ("outlier", "class_center", "na_roughfix", "rf_impute", "tune_rf")),
    ("partial_dependence", set(), 10),
    ("mds", set(), 1),
    ("computed_columns", set(), 8),
    ("old_version", set(), 12),
    ("old_rfcv", set(), 2),
    *((kind, set(), 6) for kind in ("read_csv", "sums", "partitions", "rfe")),
    *((kind, set(), 16) for kind in ("draws", "formula", "train", "confusion_matrix")),
]


def recorded_cases() -> Iterator[tuple[str, Case]]:
    for kind, options, how_many in _WANTED:
        numbered = ((number, case_of_kind(kind, number)) for number in count())
        most_rows = 40 if kind in ("small", "read_rds", "combine", "grow", "mds", "old_version") else 70
        fitting = (
            (number, case)
            for number, case in numbered
            if options <= case.options.keys() and _rows(case) <= most_rows
        )
        for number, case in islice(fitting, how_many):
            if kind == "read_rds":
                case = replace(case, extras=case.extras | {"path": str(FOLDER / "rds" / f"{number}.rds")})
            yield f"{kind} {number}", case


def _rows(case: Case) -> int:
    if isinstance(case.x, str):
        return case.x.count("\n")
    return 0 if case.x is None else len(case.x)


def recorded_answers() -> dict[str, Answers]:
    """By the names of `recorded_cases`."""
    stored = json.loads(gzip.decompress(_ANSWERS.read_bytes()))["answers"]
    return {
        case: {
            name: [value] if isinstance(value, str) else np.array(value) for name, value in answers.items()
        }
        for case, answers in stored.items()
    }


def _as_json(answers: Answers) -> Answers:
    return {
        name: value[0] if isinstance(value, list) else value.tolist()
        for name, value in brief(answers).items()
    }


def brief(answers: Answers) -> Answers:
    """With the stream cut to its kind, its position and two words."""
    return answers | {"stream": answers["stream"][:4]}


if __name__ == "__main__":
    (FOLDER / "rds").mkdir(exist_ok=True)
    answers = {}
    for name, case in recorded_cases():
        with suppress(RError):  # A few cases are ones that both sides refuse.
            answers[name] = _as_json(answers_of_r(case))
    text = json.dumps({"versions": ask("versions"), "answers": answers}, separators=(",", ":"))
    _ANSWERS.write_bytes(gzip.compress(text.encode(), mtime=0))
