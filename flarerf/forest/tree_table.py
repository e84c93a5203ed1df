"""One tree as the table that R's `getTree` gives."""

import numpy as np
import pandas as pd

from flarerf.forest.predictors import Schema
from flarerf.forest.trees import Trees


def tree_table(trees: Trees, k: int, schema: Schema, classes: pd.Index | None, labels: bool) -> pd.DataFrame:
    span = slice(trees.starts[k], trees.starts[k + 1])
    nodes = trees.nodes[span]
    numbers = np.arange(1, len(nodes) + 1)
    splits = nodes["jump"] > 0
    answers = (
        np.where(splits, 0, nodes["value"] + 1).astype(int) if trees.means is None else trees.means[span]
    )
    table = pd.DataFrame(
        {
            "left daughter": (numbers + nodes["jump"]) * splits,
            "right daughter": (numbers + nodes["jump"] + 1) * splits,
            "split var": (nodes["column"].astype(int) + 1) * splits,
            "split point": np.where(splits, nodes["value"], 0),
            "status": np.where(splits, 1 if trees.means is None else -3, -1),
            "prediction": answers,
        },
        index=numbers,
    )
    if labels:
        if schema.factors:
            levels = [
                _left_levels(schema, column, value) if jump else None
                for value, column, jump in nodes.tolist()
            ]
            table["left levels"] = pd.Series(levels, numbers, dtype=object)
        table["split var"] = pd.Categorical.from_codes(table["split var"].to_numpy() - 1, schema.names)
        if classes is not None:
            table["prediction"] = pd.Categorical.from_codes(table["prediction"].to_numpy() - 1, classes)
    return table


def _left_levels(schema: Schema, column: int, point: float) -> tuple[object, ...] | None:
    factor = schema.factors.get(column)
    if factor is None:
        return None
    if factor.splits_by_set:
        return tuple(level for bit, level in enumerate(factor.levels) if int(point) >> bit & 1)
    return tuple(level for code, level in enumerate(factor.levels, 1) if code <= point)
