"""A damaged .rds file is refused, or gives a forest that is safe to use."""

import gzip
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import flarerf as fr

FOLDER = Path(__file__).parents[1] / "recorded" / "rds"
ORIGINALS = [gzip.decompress((FOLDER / f"{name}.rds").read_bytes()) for name in ("0", "1", "2", "3", "13")]
# Lengths, indices, R's missing integer, and the upper halves of the doubles 1e300, infinity and NaN.
WORDS = [0, 1, 2, 54, 255, -1, -3, 2**31 - 1, -(2**31), 0x7E37E43C, 0x7FF00000, 0x7FF80000]


def rows_for(forest):
    factors = forest.schema.factors
    columns = [
        pd.Categorical.from_codes([0, len(factors[at].levels) - 1], factors[at].levels)
        if at in factors and len(factors[at].levels)
        else [-1e300, 1e300]
        for at in range(len(forest.schema.names))
    ]
    return pd.DataFrame(dict(zip(forest.schema.names, columns, strict=True)))


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=200)
@given(st.randoms(use_true_random=True))
def test_altered_lengths_and_indices_never_crash(tmp_path_factory, random):
    content = bytearray(random.choice(ORIGINALS))
    # R's numbers are big-endian, so a small integer or a length is three zeros and a byte.
    values = np.frombuffer(content, np.uint8)
    starts = np.flatnonzero((values[:-3] | values[1:-2] | values[2:-1] == 0) & (values[3:] > 0)).tolist()
    struct.pack_into(">i", content, random.choice(starts), random.choice(WORDS))
    path = tmp_path_factory.getbasetemp() / "altered.rds"
    path.write_bytes(content)
    with suppress(fr.InputError):
        forest = fr.read_rds(path)
        assert len(forest.predict(rows_for(forest))) == 2
        assert forest.predict_nodes(rows_for(forest)).shape == (2, forest.ntree)
        assert len(forest.get_tree(0, label_var=True))
        assert str(forest)


def test_the_originals_can_be_used(tmp_path):
    for content in ORIGINALS:
        (tmp_path / "forest.rds").write_bytes(content)
        forest = fr.read_rds(tmp_path / "forest.rds")
        assert len(forest.predict(rows_for(forest))) == 2
