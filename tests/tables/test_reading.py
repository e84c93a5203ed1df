import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from flarerf.errors import InputError
from flarerf.tables import find_column, formats, looks_like_dates, read_header, read_table, require_column

CLEAN = 'kind,count,size\nB,1200,1234.5\n"C, D",7,-0.25\nM,30,1.7e21\n'
EXPECTED = {"kind": ["B", "C, D", "M"], "count": [1200, 7, 30], "size": [1234.5, -0.25, 1.7e21]}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        "My results\n\n" + CLEAN,
        "My results,,\n,,\n" + CLEAN,
        "Exported,2024-01-01\nBy,someone\n\n" + CLEAN,
        "sep=,\n" + CLEAN,
        CLEAN.replace("\nM", "\n\n  \n,,\nM") + ",,\n\n",
        CLEAN.replace("\n", ",\n"),
        'kind, count, size\nB, 1200, 1234.5\n"C, D", 7, -0.25\nM, 30, "1.7e21"\n',
        "kind\tcount\tsize\nB\t1200\t1234.5\nC, D\t7\t-0.25\nM\t30\t1.7e21\n",
        "kind;count;size\nB;1200;1234,5\nC, D;7;-0,25\nM;30;1,7e21\n",
        "kind;count;size\nB;1200;1.234,5\nC, D;7;-0,25\nM;30;1,7e21\n",
        "# made, with, care\n" * 120 + CLEAN,
        "# A note\n# " + CLEAN,
        CLEAN.replace("\nM", "\n# a note between the rows\nM"),
        CLEAN.replace("\n", "\r\r\n"),
        ' kind    count    size\n B        1200  1234.5 \n "C, D"      7   -0.25\n M\t30  1.7e21\n',
        '"kind" "count" "size"\n"4" "B" 1200 1234.5\n"2" "C, D" 7 -0.25\n"9" "M" 30 1.7e+21\n',
        "kind\tcount\tsize\nfirst\tB\t1200\t1234.5\nnext\tC, D\t7\t-0.25\nlast\tM\t30\t1.7e21\n",
        "kind;count;size\nB;1\u00a0200;1\u00a0234,5\nC, D;7;\u22120,25\nM;30;1,7e21\n",
        'kind,count,size\nB,"1,200","1,234.5"\n"C, D",7,-0.25\nM,30,1.7e21\n',
        '"","kind","count","size"\n"1","B",1200,1234.5\n"2","C, D",7,-0.25\n"3","M",30,1.7e+21\n',
        '"kind"\t"count"\t"size"\n"1"\t"B"\t1200\t1234.5\n"2"\t"C, D"\t7\t-0.25\n"3"\t"M"\t30\t1.7e+21\n',
        '"kind","count","size"\n"B","1200","1234.5"\n"C, D","7","-0.25"\n"M","30","1.7e21"\n',
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(saved, text):
    table = read_table(saved(text))
    assert table.to_dict("list") == EXPECTED
    assert table["count"].dtype == np.int64
    assert read_header(saved(text)) == list(EXPECTED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("Title\n\na,b\n1,2\n\n3,about 4\n5,6\n", "line 6, column 'b': 'about 4' is not a number"),
        ("a,b\nkg,m\n1,2\n3,4\n", "2 problems:\n  line 2, column 'a': 'kg'.*\n  line 2, column 'b': 'm'"),
        ("a,b\n1,2.5\n3,#DIV/0!\n", "line 3, column 'b'"),
        ('a,b\n1,2.5\n2,1.5\n3,"4,5"\n', "line 4, column 'b'"),
        ('a,b\n1,"1,234"\n2,"2,345"\n', "a decimal or a thousands mark"),
        ("a;b;c\n1.200;1,5;2.5\n", "column 'a': '1.200' may have a decimal or a thousands mark"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3 has 3 fields"),
        ("a,b\nx,2\ny,3\nTotal,5\n", "line 4 is a row of totals"),
        ("a;b\n1.200;1,5\n7;2,5\n", "column 'a': '1.200' may have a decimal or a thousands mark"),
        ("height,width\n0.1,0.9,ok\n0.2,0.8,no\n", "the header lacks a name"),
        ("age,width\n34,0.9,ok\n29,0.8,no\n", "the header lacks a name"),
        ("name,width\nann,0.9,ok\nbob,0.8,no\n", "the header lacks a name"),
        ("9,oops,3,1\n4,2,8,5\n6,1,2,2\n", "could hold names or values"),
        ('a,b\n1,"\n2,"\n3,x\n', "quote is not closed on line 2"),
        ("a,a\n1,2\n", "more than one column is named 'a'"),
        ('a,b\n1,x\n2,"y\n3,z\n4,w\n', "quote is not closed"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_its_cause(saved, text, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read_table(saved(text))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("rows_above", [0, 60_000])
@pytest.mark.parametrize("word", ["São Paulo", "°C", "€5", "Größe", "España"])
def test_the_encoding_is_found_from_one_word_anywhere(saved, encoding, rows_above, word):
    text = "n,place\n" + "1,here\n" * rows_above + f"2,{word}\n"
    assert read_table(saved(text.encode(encoding)))["place"].iloc[-1] == word


def test_options_say_what_a_file_cannot(saved):
    path = saved("1.200;-200,0;Москва\n7;2,5;none\n".encode("cp1251"))
    table = read_table(path, decimal=",", encoding="cp1251", header=False)
    assert table.to_dict("list") == {"V1": [1200, 7], "V2": [-200, 2.5], "V3": ["Москва", "none"]}
    assert list(read_table(saved("5,3\n1,2\n"), header=True)) == ["5", "3"]
    with pytest.raises(InputError, match="not klingon text"):
        read_table(path, encoding="klingon")


def test_compressed_files_are_unpacked_unless_they_hold_several(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("train.csv", CLEAN)
    for name in ("t.csv.gz", "t.zip"):
        assert read_table(tmp_path / name).to_dict("list") == EXPECTED
    with zipfile.ZipFile(tmp_path / "t.zip", "a") as archive:
        archive.writestr("test.csv", CLEAN)
    with pytest.raises(InputError, match=r"one table.*train\.csv.*test\.csv"):
        read_table(tmp_path / "t.zip")


@pytest.mark.parametrize(
    "text",
    [
        "5.1,3.5,setosa\n4.9,3.0,setosa\n",
        "39, State-gov, Bachelors\n50, Private, Masters\n",
        "?,a,1\n2,b,3\n",
        "1,,\n2,5,3\n4,1,9\n",
        "high,small,no\nhigh,big,no\nlow,small,yes\n",
        "2011-02-15,M,x\n2011-02-16,C,y\n",
        " 0.006  18.0   2\n 0.027   0.0  17\n",
        "18.0   307.0   4\n15.0    97.5   8\n",
        "1.5\t2\t3\n4.5\t\t1\t2\n2.5\t8\t1\n",
        "0,1,2\n2,1,2\n0,0,1\n",
        "7,red,small\n",
    ],
)
def test_without_a_header_every_row_is_data(saved, text):
    table = read_table(saved(text))
    assert (list(table), len(table)) == (["V1", "V2", "V3"], text.count("\n"))


@pytest.mark.parametrize(
    "other", ["__MACOSX/data/._t.csv", "data/", "data/README.txt", "t.names", ".DS_Store"]
)
def test_an_archive_may_hold_more_than_its_table(tmp_path, other):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr(other, "")
        archive.writestr("data/t.csv", CLEAN)
    assert read_table(tmp_path / "t.zip").to_dict("list") == EXPECTED


def test_a_zipped_workbook_is_read_past_its_sheet_of_notes(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name, rows in {"ReadMe": [["name", "unit"], ["a", "cm"]], "Data": [["a", "b"], [1, 2]]}.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.write(tmp_path / "t.xlsx", "t.xlsx")
    assert read_table(tmp_path / "t.zip").to_dict("list") == {"a": [1], "b": [2]}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,1,y\n0.5,0.2,a\n0.1,0.7,b\n", ["0", "1", "y"]),
        (",0,1\n0,0.5,0.2\n1,0.1,0.7\n", ["0", "1"]),
        ("16,14,12,10,8,6,4,2\n" + "0.5,0.1,0.2,0.3,0.1,0.2,0.3,0.4\n" * 2, [*map(str, range(16, 0, -2))]),
        ("#YY WSPD GST\n#yr  m/s m/s\n2020 1.5 2.5\n2020 3.5 4.5\n", ["YY", "WSPD", "GST"]),
        (":Product: DSD.txt\n# Prepared by NOAA, SWPC\n#\n2019  1  70\n2019  2  71\n", ["V1", "V2", "V3"]),
    ],
)
def test_names_are_told_from_rows_and_from_notes(saved, text, names):
    table = read_table(saved(text))
    assert (list(table), len(table)) == (names, 2)


def test_a_name_that_begins_like_a_comment_is_found(saved):
    assert read_table(saved("# of rooms,price\n1,3\n2,4\n"), columns=["# of rooms"]).size == 2


@pytest.mark.parametrize("columns", [None, ["mass"]])
def test_no_columns_numbers_depend_on_anothers_text(saved, columns):
    path = saved('mass,tags\n1.234,"1,2"\n2.500,"2,3"\n')
    assert read_table(path, columns=columns)["mass"].tolist() == [1.234, 2.5]


@pytest.mark.parametrize("notes", [('"a', "b", 'c"', "d"), ("a", '"b', "c", "d"), ("a", '"', '"', "d")])
def test_a_lone_quote_in_a_tsv_file_loses_no_row(saved, notes):
    path = saved("x\tnote\ty\n" + "".join(f"{at}\t{note}\t5\n" for at, note in enumerate(notes)))
    assert read_table(path)["x"].tolist() == [0, 1, 2, 3]


def test_quoted_line_breaks_and_rs_escaped_quotes_are_text(saved):
    assert read_table(saved('x,note\n1,"two\nlines"\n2,b\n'))["note"].tolist() == ["two\nlines", "b"]
    path = saved('"x" "name"\n"1" 5 "Ann \\"Nan\\" Lee"\n"2" 6 "Bo"\n')
    assert read_table(path)["name"].tolist() == ['Ann "Nan" Lee', "Bo"]


@pytest.mark.parametrize(
    "cells", [["0", "1", "2", "3+"] * 5, [*map(str, range(900, 960)), *(f"PC {n}" for n in range(6))]]
)
def test_scales_and_mixed_codes_are_text(saved, cells):
    assert read_table(saved("code,x\n" + "".join(f"{cell},1\n" for cell in cells)))["code"].tolist() == cells


def test_aligned_numbers_may_end_in_a_tab_and_a_name(saved):
    table = read_table(saved('18.0   8   307.0\t"big old car"\n15.0   4    97.5\t"van"\n'))
    assert table.iloc[0].tolist() == [18, 8, 307, "big old car"]


def test_a_stray_word_far_down_is_found(saved):
    with pytest.raises(InputError, match="line 5002, column 'b': 'oops'"):
        read_table(saved("a,b\n" + "1,2\n" * 5000 + "1,oops\n"))


def test_many_copies_of_one_word_do_not_make_numbers_a_factor(saved):
    with pytest.raises(InputError, match="'unknown' is not a number"):
        read_table(saved("a,b\n" + "1,unknown\n" * 20 + "".join(f"1,{n}.5\n" for n in range(8))))


def test_only_the_columns_asked_for_are_checked(saved):
    path = saved("Flare Class ,junk,TOTUSJH\nB,1,2.5\nC,oops,3\nC,2,4\n")
    table = read_table(path, columns=["totusjh", "flare_class"])
    assert table.to_dict("list") == {"totusjh": [2.5, 3, 4], "flare_class": ["B", "C", "C"]}
    with pytest.raises(InputError, match="no column named 'x', 'y'; the columns are 'Flare Class'"):
        read_table(path, columns=["x", "TOTUSJH", "y"])
    with pytest.raises(InputError, match="line 2, column 'Flare Class': 'B' is not a number"):
        read_table(path, columns=["Flare.Class"], numbers=["flare class"])


def test_labels_stay_text_on_request(saved):
    table = read_table(saved('id,x\n01,1\n"NA",2\nNA,3\n1.50,4\n'), text=["ID", "absent"])
    assert table["id"].fillna("-").tolist() == ["01", "NA", "-", "1.50"]


def test_missing_markers_are_missing_and_no_row_is_lost(saved):
    table = read_table(saved('x,label\n1.5,None\nNA,NA\nMISSING,b\n"NA",\n,c\n'))
    assert table["x"].isna().tolist() == [False, True, True, True, True]
    assert table["label"].fillna("-").tolist() == ["None", "-", "b", "-", "c"]


def test_lists_of_identifiers_are_not_decimal_commas(saved):
    table = read_table(saved('x,ids\n1.5,11158\n2.5,"11160,11161"\n3.5,11162\n'))
    assert table["ids"].tolist() == ["11158", "11160,11161", "11162"]


def test_booleans_one_column_and_no_rows(saved):
    assert read_table(saved("flag\nTRUE\nfalse\n"))["flag"].tolist() == [True, False]
    assert read_table(saved("name\nred fox\nbat\n"))["name"].tolist() == ["red fox", "bat"]
    assert read_table(saved("a,b\n")).shape == (0, 2)


@pytest.mark.parametrize("header", ["0,1,2", "id,2010,2011"])
def test_numbers_can_name_columns(saved, header):
    assert list(read_table(saved(f"{header}\n5,3,1\n7,2,9\n"))) == header.split(",")


@given(st.lists(st.from_regex(r"-?[0-9]{1,20}\.[0-9]{4,25}(e-?[0-9]{1,2})?", fullmatch=True), min_size=1))
def test_numbers_are_correctly_rounded(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "rounding.csv"
    for mark, separator in ".,", ",;":
        rows = [f"{text.replace('.', mark)}{separator}0{mark}5\n" for text in texts]
        path.write_text(f"x{separator}y\n" + "".join(rows))
        assert read_table(path)["x"].tolist() == [float(text) for text in texts]


@pytest.mark.parametrize(
    "days",
    [
        ("2011-02-15 13:10", "2011-03-04"),
        ("2/15/2011 13:10", "3/4/2011 0:00"),
        ("2/15/2011 1:10 PM", "3/4/2011 12:00 AM"),
        ("15/02/2011 13:10:00", "04/03/2011"),
        ("15.02.2011 13:10", "04.03.2011"),
        ("2011/02/15 13:10", "20110304"),
        ("15 Feb 2011 13:10", "March 4, 2011"),
        ("2011.02.15_13:10:00_TAI", "2011.03.04_00:00:00.000_TAI"),
        ("2011-02-15T14:10:00+01:00", "2011-03-04T00:00:00Z"),
        ("2/15/2011 13:10", "2011-03-04"),
    ],
)
def test_dates_in_any_clear_spelling_are_the_same_dates(saved, days):
    table = read_table(saved(f'day,x\n"{days[0]}",1\n"{days[1]}",2\nNA,3\n'), dates=["day"])
    assert table["day"].tolist() == [pd.Timestamp("2011-02-15 13:10"), pd.Timestamp("2011-03-04"), pd.NaT]


@pytest.mark.parametrize(
    ("day", "message"),
    [
        ("03/04/2011", "could be 2011-03-04 or 2011-04-03"),
        ("11/02/15", "could be"),
        ("2011-02-30", "is not a date"),
        ("2011-02-03 25:00", "is not a time"),
        ("40589", "YYYY-MM-DD"),
    ],
)
def test_unclear_dates_are_refused(saved, day, message):
    with pytest.raises(InputError, match=f"line 3, column 'day': .*{message}"):
        read_table(saved(f"day,x\n2011-01-01,1\n{day},2\n"), dates=["day"])


def test_unclear_dates_that_nobody_asked_for_stay_text_but_are_recognised(saved):
    table = read_table(saved("clear,unclear,x\n2/15/2011,03/04/2011,20110304\n"))
    assert table.iloc[0].tolist() == [pd.Timestamp("2011-02-15"), "03/04/2011", 20110304]
    assert [looks_like_dates(table[name]) for name in table] == [True, True, False]


def test_columns_are_found_whatever_their_case_and_spacing():
    names = ["Flare Class", "x", "X"]
    assert find_column(names, "label", " flare_CLASS") == "Flare Class"
    assert find_column(names, "X") == "X"
    assert find_column(names, "y") is None
    with pytest.raises(InputError, match="more than one"):
        find_column(names, "x ")
    with pytest.raises(InputError, match="no column named 'y'"):
        require_column(names, "y")


def test_a_workbook_with_a_title_and_a_stray_word(tmp_path):
    path = tmp_path / "book.XLSX"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write("A1", "A cover page")
        sheet = book.add_worksheet()
        rows = [["Title"], [], ["a", "b", "c"], [1, 0.1, 2], [], [2, "NA", "oops"], [3, 1e-30, 4]]
        for number, row in enumerate(rows):
            sheet.write_row(number + 1, 1, row)
    assert read_table(path, columns=["a", "b"]).fillna(-1).to_dict("list") == {
        "a": [1, 2, 3],
        "b": [0.1, -1, 1e-30],
    }
    with pytest.raises(InputError, match="row 7, column 'c': 'oops'"):
        read_table(path)


def test_parquet_keeps_its_types_and_is_checked_too(tmp_path):
    path = tmp_path / "t.parquet"
    levels = pd.Categorical(["low", "high", "low"], ["low", "high"], ordered=True)
    pd.DataFrame({"level": levels, "n": [1, 2, 3], "x": ["1", "oops", "2"]}, index=[5, 3, 9]).to_parquet(path)
    table = read_table(path, columns=["level", "n"], text=["n"])
    assert table["level"].cat.categories.tolist() == ["low", "high"]
    assert table["n"].tolist() == ["1", "2", "3"]
    assert read_header(path) == ["level", "n", "x"]
    with pytest.raises(InputError, match="row 2, column 'x'"):
        read_table(path)


@pytest.mark.parametrize("name", ["bad.xlsx", "bad.parquet"])
def test_a_damaged_file_is_an_input_error(tmp_path, name):
    (tmp_path / name).write_text(CLEAN)
    with pytest.raises(InputError, match=name):
        read_table(tmp_path / name)


def test_a_file_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", 32)
    with pytest.raises(InputError, match="larger than the limit"):
        read_table(saved(CLEAN))


def test_flaremls_table_and_jsocs_missing_values(outside_data):
    authors = read_table(outside_data / "flaringar_original_data.csv")
    assert authors.shape == (845, 16)
    assert authors["Flare Date"].dt.year.agg(["min", "max"]).tolist() == [2010, 2016]
    assert (authors.dtypes.iloc[3:] == np.float64).all()
    daily = read_table(outside_data / "sharp_daily_2010-2019.csv")
    assert len(daily) == 10573
    marked = (outside_data / "sharp_daily_2010-2019.csv").read_text().count("MISSING")
    assert daily.isna().to_numpy().sum() == marked > 0


@pytest.mark.parametrize("row", ["1.5e+22;2.5e+22;3.5e+22;437,12;5,348", "1,5;2,5;3,5;437.12;5.348"])
def test_a_file_with_both_marks_settles_no_unclear_number(tmp_path, row):
    (tmp_path / "mixed.csv").write_text(f"a;b;c;d;e\n{row}\n{row}\n")
    with pytest.raises(InputError, match=r"column 'e'.*may have a decimal or a thousands mark"):
        read_table(tmp_path / "mixed.csv")
