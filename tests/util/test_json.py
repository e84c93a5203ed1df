import json

import numpy as np
import pandas as pd

from flarerf._util.json import json_text


def test_missing_and_infinite_values_become_null():
    table = pd.DataFrame({"n": [1, 2], "x": [np.inf, 0.1], "day": pd.to_datetime(["2020-01-02", None])})
    assert json.loads(json_text({1: table, "more": (np.float32("nan"), pd.NA, np.arange(2))})) == {
        "1": [{"n": 1, "x": None, "day": "2020-01-02T00:00:00"}, {"n": 2, "x": 0.1, "day": None}],
        "more": [None, None, [0, 1]],
    }
