"""read_csv as users call it. The harness's recorded cases compare its frames with R's."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flarerf as fr
from flarerf.r.collation import r_sorted
from flarerf.r.names import make_names


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return fr.read_csv(tmp_path / "table.csv", **options)

    return read


def test_numbers_have_rs_bits_where_pythons_differ(read):
    assert abs(read("a\n2.132077\n")["a"][0] - 2.132077) == np.spacing(2.132077)


@pytest.mark.parametrize(("as_factors", "mse"), [(False, "30.78336"), (True, "3.021806")])
def test_text_and_factors_give_rs_two_forests(read, as_factors, mse):
    data = read("y,x\n0,a\n10,b\n0,c\n0,a\n10,b\n0,c\n", strings_as_factors=as_factors)
    assert mse in str(fr.random_forest(data[["x"]], data["y"].astype(float), seed=1))


def test_levels_are_in_english_order_unless_c_is_asked_for(read):
    text = "y\nT2D\ncontrol\nÉcole\n"
    assert read(text)["y"].cat.categories.tolist() == ["control", "École", "T2D"]
    assert read(text, collation="C")["y"].cat.categories.tolist() == ["T2D", "control", "École"]
    assert r_sorted(["b", "B", "a.b", "_", "a b", "10", "9"]) == ["_", "10", "9", "a b", "a.b", "b", "B"]


def test_as_factor_makes_text_unordered_with_the_levels_at_hand(read):
    factor = fr.as_factor(read("y\nT2D\ncontrol\nother\n")["y"][:2])
    assert (factor.categories.tolist(), factor.ordered) == (["control", "T2D"], False)
    assert fr.as_factor([10, 9]).categories.tolist() == [9, 10]


def test_types_names_and_row_names(read):
    data = read("id,n 1,n 1,ok,2nd\nr,1,1.5,T,\ns,2,NA,FALSE\n", row_names="id")
    assert data.columns.tolist() == ["n.1", "n.1.1", "ok", "X2nd"]
    assert (data.index.tolist(), list(map(str, data.dtypes))) == (
        ["r", "s"],
        ["int64", "float64", "bool", "boolean"],
    )
    assert read("a b,c\n", check_names=False).columns.tolist() == ["a b", "c"]


def test_other_encodings_and_compressed_files(read, tmp_path):
    assert read("größe\n1\n", "cp1252", file_encoding="cp1252").columns.tolist() == ["größe"]
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(b"a\n1\n"))
    assert fr.read_csv(tmp_path / "table.csv.gz")["a"].tolist() == [1]
    assert fr.read_csv(io.StringIO("a\r\n1"))["a"].tolist() == [1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "no lines"),
        ("a,b\n" + "1,2\n" * 6 + "1,2,3\n", {}, "line 8 .* has 3 fields"),
        ("a\n1,2,3\n", {}, "3 columns, but its header names 1"),
        ("a,b\n1,2,\n1,3,\n", {}, "row name '1' is repeated"),
        ('a,b\n1,5" pipe\n2,x\n', {}, "not closed"),
        ('a,b\n1,5" pipe\n2,6" pipe\n', {}, "not closed"),
        ("é\n1\n", {"encoding": "cp1252"}, "file_encoding"),
        ("a\n1\n", {"file_encoding": "klingon"}, "file_encoding"),
        ("a\n1\n", {"row_names": 1}, "row_names"),
        ("a\n1\n", {"sep": ", "}, "one character"),
    ],
)
def test_refusals_name_the_cause(read, text, options, message):
    with pytest.raises(fr.InputError, match=message):
        read(text, **options)


@given(st.text('a1.e-,"\n\r TNA', max_size=40), st.booleans())
def test_any_text_gives_a_frame_or_an_input_error(tmp_path_factory, text, header):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text)
    try:
        assert isinstance(fr.read_csv(path, header=header), pd.DataFrame)
    except fr.InputError as error:
        assert str(path) in str(error) or "row name" in str(error)


@given(st.lists(st.text("a.1 _X", max_size=3)))
def test_names_become_distinct_and_then_stay(texts):
    names = make_names(texts)
    assert len(set(names)) == len(texts)
    assert make_names(names) == names
