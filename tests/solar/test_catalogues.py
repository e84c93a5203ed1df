import json
from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flarerf.errors import InputError
from flarerf.solar.catalogues.catalogue import merge_catalogues
from flarerf.solar.catalogues.formats import read_catalogue_file
from flarerf.solar.catalogues.sources import Archive, load_catalogue
from flarerf.solar.classes import class_of, flux_of
from flarerf.solar.downloads import UnavailableError
from flarerf.solar.samples.build import span
from tests.solar.catalogue_files import NCEI_HEADER, swpc_day, swpc_event, swpc_line, xrs_line, xrs_year

T = pd.Timestamp


def xra(event, begin, peak, end, satellite, size, region=""):
    return swpc_line(event, begin, peak, end, satellite, "XRA", "1-8A", size, region)


def test_all_nine_real_xrs_reports_parse_with_no_row_lost(outside_data):
    files = [read_catalogue_file(path) for path in sorted((outside_data / "goes-xrs-report").iterdir())]
    assert [len(file.flares) for file in files] == [1255, 2171, 2037, 2051, 2258, 1899, 1963, 1194, 510]
    assert [file.has_positions for file in files] == [True, False, *[True] * 7]
    assert T("2015-09-25") not in files[5].days
    assert T("2015-09-25") in files[6].days
    flares = pd.concat([file.flares for file in files]).dropna(subset="peak")
    assert ((flares["start"] <= flares["peak"]) & (flares["peak"] <= flares["end"])).all()


def test_both_real_2015_files_together_give_the_fuller_one(outside_data):
    plain, modified = map(read_catalogue_file, sorted((outside_data / "goes-xrs-report").glob("*2015*")))
    both = merge_catalogues([plain, modified])
    assert both.flares["start"].tolist() == merge_catalogues([modified]).flares["start"].tolist()


def test_real_swpc_and_ncei_files_parse(outside_data):
    for path in (outside_data / "swpc-events").glob("*events.txt"):
        file = read_catalogue_file(path)
        assert len(file.flares) == path.read_text().count(" XRA ")
        assert file.days.tolist() == [T(path.name[:8])]
    report = read_catalogue_file(outside_data / "ncei-science" / "flrpt_2024_excerpt.csv")
    science = merge_catalogues([report], scale="science").flares
    assert len(science) == 16
    assert science["goes_class"].tolist() == science["listed_class"].tolist()


def test_swpcs_real_list_fills_the_gaps_of_the_xrs_report_and_doubles_nothing(outside_data):
    report = read_catalogue_file(outside_data / "goes-xrs-report" / "goes-xrs-report_2012.txt")
    swpc = read_catalogue_file(outside_data / "swpc-events" / "swpc_xra_parsed_2010-2025.csv")
    assert len(swpc.flares) == 30_407
    flares = merge_catalogues([report, swpc]).flares.loc[lambda rows: rows["start"].dt.year == 2012]
    added = flares[flares["catalogue"] == "flare-list"]
    assert len(added) > 60
    assert not added["start"].dt.normalize().isin(report.days).any()
    assert not flares.duplicated(["peak", "goes_class"]).any()


def test_no_day_is_quiet_in_the_xrs_reports_on_which_swpc_lists_flares(outside_data):
    reports = merge_catalogues([*map(read_catalogue_file, (outside_data / "goes-xrs-report").iterdir())])
    swpc = read_catalogue_file(outside_data / "swpc-events" / "swpc_xra_parsed_2010-2025.csv")
    quiet = reports.days.difference(reports.flares["start"].dt.normalize())
    assert len(quiet) > 100
    assert not swpc.flares["start"].dt.normalize().isin(quiet).any()


def test_xrs_report_irregularities(saved):
    text = (
        xrs_line("2010-03-01 23:57", "X17.2", 11050, "S12E47SF")
        + xrs_line("2010-03-02 04:00", "C3.2", "", "N21E3").replace("0405", "////")
        + xrs_line("2010-03-03 04:00", "A9.0")[:71]
        + "\x1a"
    )
    flares = read_catalogue_file(saved(text.replace("\n", "\r\n"))).flares
    assert flares["listed_class"].tolist() == ["X17.2", "C3.2", "A9.0"]
    assert flares.loc[0, ["peak", "end"]].tolist() == [T("2010-03-02 00:02"), T("2010-03-02 00:07")]
    assert flares.loc[0, ["region", "longitude"]].tolist() == [11050, -47]
    assert flares.loc[1, ["peak", "region", "longitude"]].isna().all()


def test_swpc_events_get_their_position_from_the_optical_flare(saved):
    text = swpc_day(
        "2020-01-10",
        xra(1000, "B2355", "0003", "0091", "G16", "M1.0", 2755),
        swpc_line(1000, "2356", "0002", "0010", "HOL", "FLA", "N08W68", "SF", 2755),
        swpc_line(1010, "0100", "0102", "0110", "HOL", "FLA", "N08E01", "SF", 2756),
    )
    (flare,) = read_catalogue_file(saved(text)).flares.to_dict("records")
    assert (flare["start"], flare["peak"]) == (T("2020-01-10 23:55"), T("2020-01-11 00:03"))
    assert (flare["region"], flare["longitude"]) == (12755, 68)
    assert pd.isna(flare["end"])


def test_an_empty_day_is_quiet_but_an_unfinished_or_illegible_one_is_unknown(saved):
    assert read_catalogue_file(saved(swpc_day("2020-01-10"))).days.tolist() == [T("2020-01-10")]
    assert read_catalogue_file(saved(swpc_day("2020-01-10", created_after=0))).days.empty
    classless = xra(1000, "0100", "0105", "0110", "G15", "")
    assert read_catalogue_file(saved(swpc_day("2020-01-10", classless))).days.empty


def test_the_scale_goes_by_satellite_and_two_satellites_see_one_flare(saved):
    text = swpc_day(
        "2020-01-10",
        xra(1000, "0100", "0105", "0110", "G15", "M1.0"),
        xra(1010, "0300", "0305", "0310", "G16", "M1.0"),
        xra(1020, "0500", "0505", "0510", "G15", "C7.0"),
        xra(1020, "0501", "0506", "0510", "G16", "M1.0", 2755),
        xra(1030, "0700", "0702", "0703", "G16", "X1.5"),
        xra(1040, "0704", "0706", "0709", "G16", "X1.4"),
    )
    files = [read_catalogue_file(saved(text))]
    flares = merge_catalogues(files).flares
    assert flares["goes_class"].tolist() == ["M1.0", "C7.0", "C7.0", "X1.0", "M9.8"]
    assert flares.loc[2, "region"] == 12755
    science = merge_catalogues(files, scale="science").flares
    assert science["goes_class"].tolist() == ["M1.4", "M1.0", "M1.0", "X1.5", "X1.4"]


def test_overlapping_sources_count_a_flare_once_even_across_midnight(saved):
    old = [("2017-06-01 10:00", "C1.0"), ("2017-06-01 23:59", "C2.0"), ("2017-06-02 08:00", "C3.0")]
    new = [
        "2017-06-01 10:06,2017-06-01 09:50,,1.5e-06,C1.5,GOES-15,,,",
        "2017-06-02 00:05,2017-06-02 00:01,,2.9e-06,C2.9,GOES-15,,,",
        "2017-06-02 08:05,2017-06-02 08:00,,4.3e-06,C4.3,GOES-15,70,-61,2660",
        "2017-06-04 08:05,2017-06-04 08:00,,1e-05,M1.0,GOES-15,,-30.5,",
    ]
    files = [
        read_catalogue_file(saved("".join(xrs_line(*row) for row in [old[0], *old]))),
        read_catalogue_file(saved(NCEI_HEADER + "\n".join(new), "report.csv")),
    ]
    catalogue = merge_catalogues(files)
    assert catalogue.flares["goes_class"].tolist() == ["C1.0", "C2.0", "C3.0", "C7.0"]
    assert catalogue.flares["longitude"].tolist() == [10, 10, 70, -30.5]
    assert catalogue.flares.loc[2, "region"] == 12660
    assert catalogue.days.tolist() == pd.date_range("2017-06-01", "2017-06-03").tolist()


def test_longitudes_east_are_negative_however_a_file_writes_them(saved, outside_data):
    real = read_catalogue_file(outside_data / "user-files" / "ncei_flares_v1-0-0.csv")
    assert real.flares["longitude"].tolist() == [-6, 41, -25, -7, 4]
    rows = "".join(f"2024-01-0{day},C1.0,3600,{west}\n" for day, west in enumerate([290, -70, 70, -999], 1))
    longitudes = read_catalogue_file(saved("start,class,AR,longitude\n" + rows, "own.csv")).flares[
        "longitude"
    ]
    assert longitudes.fillna(0).tolist() == [-70, -70, 70, 0]


def test_sunpys_flare_list_is_read_and_its_odd_row_is_named(outside_data):
    with pytest.warns(UserWarning, match=r"1 flare without a GOES class \('SF' at 2025-03-11 18:20\)"):
        file = read_catalogue_file(outside_data / "user-files" / "sunpy_flares_2025.csv")
    assert len(file.flares) == 1181
    assert file.flares.loc[1, ["listed_class", "listed_scale", "region"]].tolist() == [
        "M1.1",
        "science",
        13936,
    ]
    # That row is a C5.8 in SWPC's list, so its day cannot be labelled.
    assert pd.date_range("2025-01-01", "2025-05-23").difference(file.days_with_regions).tolist() == [
        T("2025-03-11")
    ]


def test_a_list_without_satellites_has_the_scale_of_its_dates_and_only_its_own_years(saved):
    text = (
        "event_starttime,fl_goescls,ar_noaanum\n2017-09-06 11:53,M1.0,AR 12673\n2024-05-10 06:27,M1.0,3664\n"
    )
    catalogue = merge_catalogues([read_catalogue_file(saved(text, "hek.csv"))], scale="science")
    assert catalogue.flares[["goes_class", "region"]].to_numpy().tolist() == [
        ["M1.4", 12673],
        ["M1.0", 13664],
    ]
    assert set(catalogue.days.year) == {2017, 2024}


def test_a_list_of_large_flares_alone_calls_no_region_quiet(saved):
    rows = "".join(f"2024-05-{day},M1.0,3664\n" for day in range(10, 20))
    file = read_catalogue_file(saved("start,class,region\n" + rows, "large.csv"))
    assert (len(file.days), len(file.days_with_regions)) == (9, 0)


def test_current_lists_cover_what_they_show_up_to_a_rising_flare(saved):
    events = [
        swpc_event("2026-02-15T09:00:00", kind="RSP"),
        swpc_event("2026-02-17T06:38:00", "M2.0", 4001),
        swpc_event("2026-02-18T10:00:00", None),
        swpc_event("2026-02-18T10:20:00", kind="RSP"),
    ]
    file = read_catalogue_file(saved(json.dumps(events), "edited_events.json"))
    assert (file.days.day.tolist(), file.listed_until) == ([16, 17], T("2026-02-18 10:00"))
    assert file.flares[["listed_class", "region"]].to_numpy().tolist() == [["M2.0", 14001]]
    today = swpc_day("2026-02-18", xra(1000, "0340", "////", "////", "G18", ""), created_after=0)
    assert read_catalogue_file(saved(today)).listed_until == T("2026-02-18 03:40")


@given(st.sampled_from("ABCMX"), st.integers(10, 99))
def test_a_class_survives_the_trip_through_its_flux(letter, tenths):
    name = f"{letter}{tenths / 10}"
    assert class_of(pd.Series([flux_of(name), flux_of(name) / 0.7 * 0.7])).tolist() == [name, name]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (xrs_line("2012-01-01 00:00", "C1.0") + "31777120102  0100", "line 2 is not a goes-xrs-report row"),
        (":Product: events.txt\n", "needs its :Created: and :Date: lines"),
        ("start,class\n2012-01-01,C1.0\n", "no column named 'region'"),
        ('start,class,NOAA_ARS\n2012-01-01,C1.0,"11000,11001"\n', "flare 1 needs one region"),
        ('[{"region": 4001}]', "not a list of SWPC's events"),
        ("start,class,region,obs\n2012-01-01,big,11000,G15\n", "flare 1 needs a class"),
        ("<html><body>Moved</body></html>", "not one of NOAA's catalogues"),
    ],
)
def test_a_bad_catalogue_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_catalogue_file(saved(text))


@pytest.fixture
def noaa(server, monkeypatch):
    monkeypatch.delenv("FLARERF_OFFLINE")
    monkeypatch.delenv("FLARERF_DATA", raising=False)
    server.files["/cgi-bin/ajax/goes-xrs-report/goes-xrs-report_2012.txt"] = xrs_year(2012).encode()
    return server


def test_downloads_are_cached_and_later_sources_fill_only_the_gaps(noaa):
    events = swpc_day("2012-03-25", xra(1000, "0100", "0105", "0110", "G15", "M1.0", 1444))
    noaa.files["/cgi-bin/ajax/swpc-events/2012/03/20120325events.txt"] = events.encode()
    noaa.faults = [503]
    days = span(date(2012, 3, 23), date(2012, 3, 26))
    with pytest.warns(UserWarning) as said:
        catalogue = load_catalogue(days)
    assert [str(warning.message).split(",")[0] for warning in said] == [
        "ncei-report lacks 1 file",
        "swpc-events lacks 9 files",
    ]
    assert days.isin(catalogue.days).tolist() == [True, False, True, False]
    assert catalogue.flares["region"].dropna().tolist() == [11444]
    assert sum("events.txt" in path for path in noaa.requests) == 10
    assert "/cgi-bin/ajax/ncei-report/sci_xrsf-l2-flrpt_geo_y2012_v1-0-1.csv" in noaa.requests
    noaa.requests.clear()
    with pytest.warns(UserWarning, match="lacks"):
        load_catalogue(days)
    assert not any("2012.txt" in path or "0325" in path for path in noaa.requests)


def test_nceis_file_is_found_under_its_newest_name(noaa, monkeypatch):
    names = [f"sci_xrsf-l2-flrpt_geo_y{name}.csv" for name in ("2024_v1-0-9", "2024_v1-0-10", "2025_v2-0-0")]
    rows = [f"2024-{day} 10:06,2024-{day} 09:50,,1.5e-06,C1.5,GOES-16,,,3600\n" for day in ("01-01", "12-31")]
    noaa.files["/cgi-bin/ajax/ncei-report/"] = "".join(f'<a href="{name}">x</a>' for name in names).encode()
    noaa.files[f"/cgi-bin/ajax/ncei-report/{names[1]}"] = (NCEI_HEADER + "".join(rows)).encode()
    for offline in "01":
        monkeypatch.setenv("FLARERF_OFFLINE", offline)
        (file,) = load_catalogue(pd.date_range("2024-06-01", "2024-06-02")).files
        assert file.path.name == names[1]


@pytest.mark.parametrize("faults", [[503] * 5, [b"<html>Down for maintenance</html>"]])
def test_a_failed_download_is_an_error_and_is_not_cached(noaa, faults):
    noaa.faults = list(faults)
    days = pd.date_range("2012-01-05", "2012-01-06")
    with pytest.raises(UnavailableError):
        Archive().files(days, ["goes-xrs-report"])
    assert len(Archive().files(days, ["goes-xrs-report"])) == 1


def test_offline_nothing_is_downloaded(noaa, monkeypatch):
    monkeypatch.setenv("FLARERF_OFFLINE", "1")
    with pytest.raises(InputError, match=r"no flare catalogue covers.*FLARERF_OFFLINE"):
        load_catalogue(span(date(2012, 1, 5), date(2012, 1, 6)))
    assert noaa.requests == []
