"""Forecasts from JSOC and SWPC, played by a loopback server, at 12:05 on 2026-02-19."""

import json
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest

from flarerf.solar import downloads, remote
from flarerf.solar.forecast import forecast
from flarerf.solar.samples.daily import HISTORY_COLUMNS
from tests.solar.catalogue_files import swpc_day, swpc_event, swpc_line
from tests.solar.made_up_regions import LARGE, SMALL, answers

ROOT = "/cgi-bin/ajax"
TODAY, EVENTS, REGIONS = (
    f"{ROOT}/swpc-services/{name}"
    for name in (
        "text/solar-geophysical-event-reports.txt",
        "json/edited_events.json",
        "json/solar_regions.json",
    )
)
WITH_HISTORY = "keywords and earlier flares"

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def xra(clock, size):
    return swpc_line("1000", clock, clock, clock, "G18", "XRA", "1-8A", size, "4001")


def noaa_region(number, day="2026-02-19", east=20, **others):
    probabilities = {"c_flare_probability": 80, "m_flare_probability": 35, "x_flare_probability": None}
    return {"observed_date": day, "region": number, "latitude": 8, "longitude": east} | probabilities | others


@pytest.fixture
def live(flarerf, server, monkeypatch):
    """Gives a forecast's JSON. The archive ends on the 16th, and region 14001 has flared twice since."""
    monkeypatch.setattr(remote, "utc_now", lambda: datetime(2026, 2, 19, 12, 5))
    monkeypatch.delenv("FLARERF_OFFLINE")
    monkeypatch.delenv("FLARERF_DATA", raising=False)
    for day in pd.date_range("2026-02-01", "2026-02-16"):
        server.files[f"{ROOT}/swpc-events/{day:%Y/%m/%Y%m%d}events.txt"] = swpc_day(f"{day:%F}").encode()
    today = swpc_day("2026-02-19", xra("0800", "M2.0"), created_after=0)
    server.files[TODAY] = today.replace("0357", "1200").encode()
    flares = [("2026-02-17T05:00:00", "C8.0"), ("2026-02-19T07:55:00", "M2.0")]
    events = [swpc_event("2026-02-14T09:00:00", kind="RSP"), *(swpc_event(*flare, 4001) for flare in flares)]
    server.files[EVENTS] = json.dumps(events).encode()
    server.files[REGIONS] = b"[]"

    def run(options=""):
        return json.loads(flarerf.succeeds(f"forecast --jsoc-url {server.url} --json {options}"))

    run.refused = lambda options="": flarerf.refuses(f"forecast --jsoc-url {server.url} {options}")
    return run


def expected_for_14001():
    history = dict(zip(HISTORY_COLUMNS, ["M", 20, 1, "M", 4, 2], strict=True))
    return pytest.approx(forecast(pd.DataFrame([LARGE | history]))["chance_M"][0])


def test_the_newest_records_are_forecast_with_the_flares_of_all_lists(live, server):
    for clock in ("10:36", "10:48"):
        server.add(1, f"2026-02-19 {clock}", "14001", nrt=True, **LARGE)
    server.add(1, "2026-02-19 11:00", "14001", nrt=True, QUALITY="0x00010000", **SMALL)
    server.add(2, "2026-02-19 11:00", None, nrt=True, **SMALL)
    server.add(3, "2026-02-19 11:00", "14003", nrt=True, **SMALL | {"SHRGT45": "MISSING"})
    server.add(4, "2026-02-19 05:00", "14004", nrt=True, **LARGE)  # It has gone round the limb.
    result = live()
    first, second, third = result["forecasts"]
    assert (first["T_REC"], first["age_hours"], first["based_on"]) == (
        "2026-02-19T10:48:00",
        1.3,
        WITH_HISTORY,
    )
    assert first["chance_M"] == expected_for_14001()
    assert (second["based_on"], third["not_forecast"]) == ("keywords", "SHRGT45 is missing")
    (disc,) = result["whole_disc"]
    assert (disc["window_end"], disc["patches"]) == ("2026-02-20T11:00:00", 2)
    assert (disc["based_on"], result["notes"]) == ("patches and earlier flares", [])


@pytest.mark.parametrize("fault", [404, 503, b"<html>Maintenance</html>", b"[]", b'[{"type": 1}]', b""])
@pytest.mark.parametrize("path", [TODAY, EVENTS, REGIONS])
def test_a_failed_list_is_named_and_the_forecast_goes_on(live, server, path, fault):
    server.add(1, "2026-02-19 11:00", "14001", nrt=True, **LARGE)
    server.files[path] = fault
    result = live()
    if path == REGIONS and fault == b"[]":  # This is a list without a region.
        assert result["notes"] == []
    else:
        assert path in result["notes"][0]
    assert result["forecasts"][0]["based_on"] == (WITH_HISTORY if path == REGIONS else "keywords")
    assert path == REGIONS or "earlier flares are not used for 1 record" in result["notes"][-1]


def test_a_list_that_lags_is_named(live, server):
    server.add(1, "2026-02-19 11:00", "14001", nrt=True, **LARGE)
    server.files[TODAY] = server.files[TODAY].replace(b"1200", b"0900")
    assert live()["notes"] == [
        "earlier flares are not used for 1 record: the flare lists end at 2026-02-19 09:00 UTC"
    ]


def test_the_recent_daily_lists_stand_in_for_lagging_json_and_a_failed_archive(live, server):
    server.add(1, "2026-02-19 11:00", "14001", nrt=True, **LARGE)
    server.files[EVENTS] = json.dumps([swpc_event("2026-02-02T09:00:00", kind="RSP")]).encode()
    server.files[f"{ROOT}/swpc-events/2026/02/20260214events.txt"] = 500
    for day in range(14, 19):
        text = swpc_day(f"2026-02-{day}", *[xra("0500", "C8.0")] * (day == 17), created_after=1)
        server.files[f"{ROOT}/swpc-recent/202602{day}events.txt"] = text.encode()
    result = live()
    assert result["forecasts"][0]["chance_M"] == expected_for_14001()
    assert [note.split(":")[0] for note in result["notes"]] == ["swpc-events failed"]


def test_offline_only_a_named_loopback_server_is_asked(live, server, monkeypatch):
    server.add(1, "2026-02-19 11:00", "14001", nrt=True, **LARGE)
    monkeypatch.setenv("FLARERF_OFFLINE", "1")
    assert "FLARERF_OFFLINE" in live()["notes"][0]
    assert all(isinstance(request, dict) for request in server.requests)
    assert "do not cover 2026-02-12" in live(f"--swpc-url {server.url}/swpc-services")["notes"][0]


def test_the_page_has_each_regions_place_flares_and_noaas_forecast(live, server):
    server.add(1, "2026-02-19 11:00", "14001", nrt=True, LON_FWT="-30", LAT_FWT="0", **LARGE)
    server.add(2, "2026-02-19 11:00", "14002", nrt=True, LON_FWT="MISSING", LAT_FWT="MISSING", **SMALL)
    regions = [noaa_region(4001, "2026-02-18", c_flare_probability=1), noaa_region(4001), noaa_region(None)]
    regions += [noaa_region(4001, c_flare_probability=None), noaa_region(4002, east=-45), noaa_region(4009)]
    server.files[REGIONS] = json.dumps(regions).encode()
    assert len(live("-o out")["noaa_regions"]) == 3
    page = Path("out/forecast.html").read_text("utf-8")
    assert "2026-02-19 11:00 to 2026-02-20 11:00 UTC" in page
    assert 'cx="-50.0"' in page and "N00E30" in page and "N08W45" in page
    assert "M2.0 (Feb 19 08:00), C8.0 (Feb 17 05:05)" in page
    assert "14001: C 80%, M 35%" in page and "no patch lists this region" in page


def test_a_day_without_regions_is_a_forecast_but_an_outage_is_not(live, server):
    server.add(1, "2026-02-15 12:00", "14001", nrt=True, **LARGE)
    result = live("-o out --archive archive")
    assert result["forecasts"] == [] and "no active region" in result["notes"][0]
    assert result["whole_disc"][0]["patches"] == 0 and 0 < result["whole_disc"][0]["chance_M"] < 0.3
    server.files[REGIONS] = json.dumps([noaa_region(4001)]).encode()
    assert live()["forecasts"][0]["age_hours"] > 96
    server.records["hmi.sharp_cea_720s_nrt"].clear()
    assert "although NOAA lists regions 14001" in live.refused()


def test_a_run_that_can_forecast_no_record_fails_and_writes_nothing(live, server):
    server.add(1, "2026-02-19 11:00", "14001", nrt=True, QUALITY="0x80000000", **LARGE)
    assert "QUALITY is 0x80000000" in live.refused("-o out --archive archive")
    assert not Path("out").exists() and not Path("archive").exists()


def test_a_date_takes_the_definitive_series_only_once_it_has_all_patches(live, server):
    server.add(5, "2026-02-02 00:12", "14001", QUALITY="0x80000000", **LARGE)
    for clock in ("00:24", "00:36"):
        server.add(5, f"2026-02-02 {clock}", "14001", **LARGE)
    assert "only some patches" in live.refused("--date 2026-02-02")
    server.add(7, "2026-02-02 00:12", "14001", nrt=True, **SMALL)
    assert list(answers(json.dumps(live("--date 2026-02-02")))) == [7]
    server.add(6, "2026-02-17 00:12", None)
    (row,) = live("--date 2-Feb-2026")["forecasts"]
    assert (row["HARPNUM"], row["T_REC"]) == (5, "2026-02-02T00:24:00")


def test_a_past_days_page_shows_what_happened(live, server):
    server.add(1, "2026-02-17 00:12", "14001", nrt=True, **LARGE)
    server.add(2, "2026-02-17 00:12", "14002", nrt=True, **SMALL)
    result = live("--date 2026-02-17 -o out")
    observed = [row["observed_class"] for row in result["forecasts"] + result["whole_disc"]]
    assert observed == ["C8.0", "N", "C8.0"]
    assert "<dt>What happened</dt><dd>up to <b>C8.0</b>" in Path("out/forecast.html").read_text("utf-8")


def test_each_run_adds_to_the_archive_and_verify_waits_for_the_window(flarerf, live, server):
    server.add(1, "2026-02-17 00:12", "14001", nrt=True, **LARGE)
    server.add(1, "2026-02-19 11:00", "14001", nrt=True, **LARGE)
    for options in ("", "--date 2026-02-17"):
        live(f"--archive archive {options}")
    assert len(list(Path("archive").iterdir())) == 2
    for result in json.loads(flarerf.succeeds("verify archive --json"))["verified"]:
        assert (result["scored"], result["hindcasts"], result["skills"][0]["events"]) == (1, 1, 1)
        assert result["left_out"] == {"whose window the flare lists do not cover": 1}


def test_todays_list_does_not_stand_in_for_an_earlier_day(live, server):
    server.add(1, "2026-02-16 00:12", "14001", nrt=True, **LARGE)  # Its window ends after the archive does.
    assert live("--date 2026-02-16")["forecasts"][0]["observed_class"] == "N"


def test_a_lagging_list_of_regions_does_not_empty_the_sun(live, server):
    server.add(1, "2026-02-17 12:00", "14001", nrt=True, **LARGE)
    server.files[REGIONS] = json.dumps([noaa_region(4001, "2026-02-16")]).encode()
    result = live()
    assert len(result["forecasts"]) == 1 and "nothing after 2026-02-16" in result["notes"][0]
    server.files[REGIONS] = json.dumps([noaa_region(4001, "2026-02-16", east=-65)]).encode()
    assert live()["forecasts"] == []


def test_noaas_nulls_lose_neither_a_region_nor_its_place(live, server):
    nulls = dict.fromkeys(["latitude", "longitude", "c_flare_probability", "m_flare_probability"])
    regions = [noaa_region(4002, location="S08E75", **nulls), noaa_region(4003, location=None, **nulls)]
    server.files[REGIONS] = json.dumps(regions).encode()
    assert "although NOAA lists regions 14002, 14003" in live.refused()
    server.add(1, "2026-02-19 11:00", "14001", nrt=True, **LARGE)
    first = live("-o out")["noaa_regions"][0]
    assert (first["latitude"], first["longitude"]) == (-8, -75)
    assert "14002: none given" in Path("out/forecast.html").read_text("utf-8")


def test_flares_or_the_days_around_tell_an_outage_from_a_sun_without_regions(live, server):
    server.files[REGIONS] = 503
    assert "14001 flared in the 24 hours before" in live.refused()
    server.add(1, "2026-02-08 00:12", "14001", nrt=True, **LARGE)
    assert live("--date 2026-02-10")["whole_disc"][0]["patches"] == 0
    server.add(1, "2026-02-12 00:12", "14001", nrt=True, **LARGE)
    assert "no record between 2026-02-08 and 2026-02-12" in live.refused("--date 2026-02-10")


def test_hours_of_poor_records_leave_the_last_good_ones(live, server):
    server.add(1, "2026-02-19 06:00", "14001", nrt=True, **LARGE)
    server.add(1, "2026-02-19 11:00", "14001", nrt=True, QUALITY="0x80000000", **LARGE)
    server.add(2, "2026-02-19 11:00", None, nrt=True, QUALITY="0x80000000", **SMALL)
    result = live()
    assert result["forecasts"][0]["T_REC"] == result["whole_disc"][0]["window_start"] == "2026-02-19T06:00:00"


def test_the_time_out_applies_to_every_list(live, monkeypatch):
    timeouts, request_options = set(), downloads.request_options
    monkeypatch.setattr(
        downloads,
        "request_options",
        lambda url, timeout: timeouts.add(timeout) or request_options(url, timeout),
    )
    live("--timeout 7")
    assert timeouts == {7}
