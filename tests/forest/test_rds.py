"""The files are from validation/record_rds.R."""

import gzip
import lzma
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import flarerf as fr

FOLDER = Path(__file__).parents[1] / "recorded" / "rds"
VOTES = pd.read_csv(FOLDER / "votes.csv")
ROWS = pd.read_csv(FOLDER / "rows.csv")
FORMULA_ROWS = ROWS.assign(
    **{"log(size)": np.log(ROWS["size"])}, grade=pd.Categorical(ROWS["grade"], ["low", "mid", "high"], True)
)
UNPACKED = lzma.decompress((FOLDER / "formula.rds").read_bytes())


@pytest.mark.parametrize(
    ("name", "rows"),
    [("formula", FORMULA_ROWS), ("xy", ROWS), ("combined", ROWS), ("matrix", ROWS.iloc[:, :2].to_numpy())],
)
def test_votes_equal_rs_however_the_forest_was_made_and_packed(name, rows, tmp_path):
    forest = fr.read_rds(FOLDER / f"{name}.rds")
    assert forest.predict_votes(rows)["sí"].tolist() == VOTES[name].tolist()
    forest.save(tmp_path / "model")
    assert fr.load(tmp_path / "model").predict_votes(rows)["sí"].tolist() == VOTES[name].tolist()
    assert "Number of trees: 6" in str(forest)


def test_a_formula_computes_its_terms_and_says_what_it_cannot_know():
    forest = fr.read_rds(FOLDER / "formula.rds")
    assert (
        forest.predict_votes(FORMULA_ROWS.drop(columns="log(size)"))["sí"].tolist()
        == VOTES["formula"].tolist()
    )
    with pytest.raises(fr.InputError, match=r"levels of column 'grade'.*ordered categorical"):
        forest.predict(ROWS)


def test_forests_without_trees_keep_their_results():
    assert fr.outlier(fr.read_rds(FOLDER / "unsupervised.rds")).shape == (8,)
    treeless = fr.read_rds(FOLDER / "treeless.rds")
    assert list(treeless.importance().index) == list(ROWS)
    with pytest.raises(fr.InputError, match="no trees"):
        treeless.predict(ROWS)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("table.rds", "holds a data.frame"),
        ("sequence.rds", "plain value"),
        ("workspace.RData", "none of its objects.*'label'"),
        ("rows.csv", "not a file from R"),
    ],
)
def test_other_files_are_named_for_what_they_are(name, message):
    with pytest.raises(fr.InputError, match=message):
        fr.read_rds(FOLDER / name)


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("flarerf.forest.io.r_serialization.MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(fr.InputError, match="more than 1,000 bytes"):
        fr.read_rds(FOLDER / "formula.rds")


@pytest.mark.parametrize("content", [b"", UNPACKED[:3000], gzip.compress(UNPACKED)[:-30]], ids=len)
def test_a_file_cut_short_is_refused(content, tmp_path):
    (tmp_path / "cut.rds").write_bytes(content)
    with pytest.raises(fr.InputError, match=r"cut\.rds cannot be read"):
        fr.read_rds(tmp_path / "cut.rds")


@settings(max_examples=100)
@given(place=st.integers(0, len(UNPACKED) - 1), byte=st.integers(0, 255))
def test_a_damaged_file_is_refused_or_safe_to_walk(tmp_path_factory, place, byte):
    path = tmp_path_factory.getbasetemp() / "damaged.rds"
    path.write_bytes(UNPACKED[:place] + bytes([byte]) + UNPACKED[place + 1 :])
    try:
        votes = fr.read_rds(path).predict_votes(FORMULA_ROWS)
    except fr.InputError:
        return
    assert (votes.sum(axis=1) == 6).all()
