import csv
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flarerf.errors import InputError
from flarerf.tables import read_table, write_table

SUFFIXES = [".csv", ".tsv", ".xlsx", ".parquet", ".csv.gz", ".zip"]


def plain(table):
    return table.astype(object).where(table.notna(), None).to_dict("list")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_is_written_reads_back_the_same(tmp_path, suffix):
    table = pd.DataFrame(
        {
            "=label": ["=1+1", "NA", None, 'a "b",\nc', "'-x", "{=A1}"],
            "code": ["01", "-5", "1e3", "-", "é", "@x"],
            "n": [-1, 2, 3, 4, 5, 6],
            "x": [-0.1, np.nan, 0.1 + 0.2, 1e-300, np.inf, 1.7e23],
            "flag": [True, False] * 3,
            "day": pd.to_datetime(["2011-02-15"] * 5 + [None]),
            "time": pd.date_range("2011-02-15 00:12", periods=6, freq="h"),
        }
    )
    write_table(table, tmp_path / f"t{suffix}")
    assert plain(read_table(tmp_path / f"t{suffix}", text=["=label", "code"])) == plain(table)


labels = st.text("ab1 ,;\"'=+-@\nNA\t|", min_size=1).filter(lambda text: text == text.strip())


@given(st.lists(st.tuples(labels, st.floats(), st.integers(-(2**63), 2**63 - 1)), min_size=1))
def test_any_text_and_numbers_survive_csv(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    table = pd.DataFrame(rows, columns=["label", "x", "n"])
    write_table(table, path)
    back = read_table(path, text=["label"])
    assert plain(back) == plain(table)
    assert back["x"].dtype == np.float64


def test_formulas_are_guarded_but_negative_numbers_are_not(capsys):
    write_table(pd.DataFrame({"=a": ["=cmd()", "-2+3", "-2.5", "@x"], "b": [-1.5, -2, 0, 1]}))
    assert list(csv.reader(capsys.readouterr().out.splitlines())) == [
        ["'=a", "b"],
        ["'=cmd()", "-1.5"],
        ["'-2+3", "-2"],
        ["-2.5", "0"],
        ["'@x", "1"],
    ]


def test_a_workbook_holds_no_formula(tmp_path):
    write_table(pd.DataFrame({"=a": ["=1+1", "{=A1}"]}), tmp_path / "t.xlsx")
    assert b"<f" not in zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml")


def test_a_row_of_missing_values_is_kept(tmp_path):
    write_table(pd.DataFrame({"x": [1.0, np.nan, 2.0]}), tmp_path / "t.csv")
    assert plain(read_table(tmp_path / "t.csv")) == {"x": [1.0, None, 2.0]}


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "t.xlsx"
    write_table(pd.DataFrame({"x": [1]}), path)
    with pytest.raises(InputError, match="characters"):
        write_table(pd.DataFrame({"x": ["a" * 40_000]}), path)
    assert read_table(path)["x"].tolist() == [1]
    assert list(tmp_path.iterdir()) == [path]
