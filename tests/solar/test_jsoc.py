import json
import socket
import urllib.request
from datetime import datetime, timedelta

import drms
import pandas as pd
import pytest

from flarerf.errors import InputError
from flarerf.solar import remote
from flarerf.solar.downloads import UnavailableError
from flarerf.solar.jsoc.client import Jsoc, JsocError
from flarerf.solar.jsoc.records import complete_days, fetch_records, first_patch_records, first_region_records
from flarerf.solar.parameters import SHARP_NAMES
from tests.solar.jsoc_server import CUT_OFF, HANG, SHARP, JsocServer

ONE = pd.DatetimeIndex(["2014-03-15 00:12"])
DAY = pd.date_range("2014-03-15 00:12", "2014-03-15 23:48", freq="12min")
EMPTY = b'{"count":0,"status":0}'
FAULTS = {
    "HTTP 503": 503,
    "not JSON": b"<html>Proxy error</html>",
    "status=6": b'{"error":"","status":6}',
    "timed out": HANG,
    "connection failed": CUT_OFF,
    "the value 'oops'": json.dumps(
        {"keywords": [{"name": "USFLUX", "values": ["oops"]}], "status": 0}
    ).encode(),
}


def usflux(jsoc, times=ONE):
    return jsoc.query(SHARP, times, ["USFLUX"])["USFLUX"].tolist()


@pytest.fixture
def jsoc(server):
    server.add(1, "2014-03-15 00:12", 12000, USFLUX="2.5e+21")
    return Jsoc(server.url, retries=2)


@pytest.mark.parametrize("cause", FAULTS)
def test_a_passing_fault_is_retried(server, jsoc, cause):
    jsoc.timeout = 0.5
    server.faults = [FAULTS[cause]]
    assert usflux(jsoc) == ["2.5e+21"]


@pytest.mark.parametrize("cause", FAULTS)
def test_a_lasting_fault_is_named_and_never_stored_as_no_data(server, jsoc, cause):
    server.faults = [FAULTS[cause]]
    with pytest.raises(JsocError, match=cause):
        usflux(Jsoc(server.url, retries=0, timeout=0.5))
    assert usflux(jsoc) == ["2.5e+21"]


def test_retries_are_bounded_and_back_off(server, jsoc, monkeypatch):
    pauses = []
    monkeypatch.setattr(remote, "FIRST_PAUSE_SECONDS", 2)
    monkeypatch.setattr(remote.time, "sleep", pauses.append)
    server.faults = [500] * 10
    with pytest.raises(JsocError, match="run again to resume"):
        usflux(jsoc)
    assert (pauses, len(server.requests)) == ([2, 4], 3)


@pytest.mark.parametrize("fault", [404, 302, b'{"error":"bad query","status":1}'])
def test_a_refusal_is_not_retried_and_a_redirect_is_not_followed(server, jsoc, fault):
    server.faults = [fault]
    with pytest.raises(JsocError, match=r"HTTP 404|HTTP 302|bad query"):
        usflux(jsoc)
    assert len(server.requests) == 1


def test_the_requests_and_their_values_are_those_of_drms(server, jsoc):
    ours = jsoc.query(SHARP, ONE, ["HARPNUM", "USFLUX"])
    config = drms.ServerConfig(name="loopback", cgi_baseurl=jsoc.url, cgi_jsoc_info="jsoc_info")
    record_set = f"{SHARP}[][2014.03.15_00:12:00_TAI]"
    theirs = drms.Client(config).query(record_set, key=["HARPNUM", "USFLUX"], convert_numeric=False)
    drms.HttpJsonClient(config).rs_summary(record_set)
    assert ours.to_dict() == theirs.to_dict()
    assert server.requests[:2] == server.requests[2:]


def test_a_query_leaves_the_process_settings_alone(jsoc, monkeypatch):
    monkeypatch.delattr(socket, "setdefaulttimeout")
    monkeypatch.delattr(urllib.request, "install_opener")
    assert usflux(jsoc) == ["2.5e+21"]


def test_the_last_two_weeks_of_the_definitive_series_are_incomplete(server, jsoc, monkeypatch):
    monkeypatch.setattr(remote, "utc_now", lambda: datetime(2014, 4, 20))
    days = pd.date_range("2014-02-27", "2014-03-20")
    assert complete_days(jsoc, days).equals(days[:2])
    assert complete_days(jsoc, days[-3:]).empty


def test_an_unknown_keyword_is_an_error(jsoc):
    with pytest.raises(JsocError, match="has no keyword TOTBSQ"):
        jsoc.query(SHARP, ONE, ["USFLUX", "TOTBSQ"])


def test_a_silently_cut_reply_is_fetched_in_parts(server, jsoc):
    for number, time in enumerate(DAY):
        server.add(1, str(time), 12000, USFLUX=number)
    server.record_cap = 40
    assert usflux(jsoc, DAY) == list(map(str, range(119)))


def test_a_cut_that_cannot_be_mended_is_an_error(server, jsoc):
    server.faults = [EMPTY]
    with pytest.raises(JsocError, match="fewer records than it counts"):
        usflux(jsoc)


def test_a_long_span_is_asked_for_in_batches(server, jsoc):
    assert usflux(jsoc, pd.date_range("2014-03-01", periods=28 * 120, freq="12min")) == ["2.5e+21"]
    assert sum(request["op"] == "rs_list" for request in server.requests) == 4


def test_the_cache_answers_again_and_a_damaged_entry_is_refetched(server, jsoc, tmp_path):
    usflux(jsoc)
    server.requests.clear()
    assert (usflux(Jsoc(server.url)), server.requests) == (["2.5e+21"], [])
    (entry,) = (tmp_path / "cache" / "jsoc").iterdir()
    entry.write_bytes(entry.read_bytes()[:30])
    assert usflux(jsoc) == ["2.5e+21"]


def test_empty_and_unsettled_replies_expire(server, jsoc, monkeypatch):
    now = remote.utc_now()
    recent, vacant = pd.DatetimeIndex([now - timedelta(days=40)]).floor("D"), ONE + timedelta(days=1)
    server.add(2, str(recent[0]), 12001)
    assert [len(usflux(jsoc, times)) for times in (ONE, recent, vacant)] == [1, 1, 0]
    for times in (ONE, recent, vacant):
        server.add(3, str(times[0]), 12002)
    monkeypatch.setattr(remote, "utc_now", lambda: now + timedelta(days=365))
    assert [len(usflux(jsoc, times)) for times in (ONE, recent, vacant)] == [1, 2, 1]


def test_offline_only_loopback_is_asked(server, jsoc, monkeypatch):
    # The address stays this test's own server; the client is only told that it is remote.
    usflux(jsoc)
    server.requests.clear()
    monkeypatch.setattr(remote, "is_loopback", lambda url: False)
    assert usflux(jsoc) == ["2.5e+21"]
    with pytest.raises(UnavailableError, match="FLARERF_OFFLINE"):
        usflux(jsoc, DAY)
    assert server.requests == []


@pytest.mark.parametrize(
    ("host", "loopback"),
    [("127.0.0.1:80", True), ("[::1]", True), ("localhost", True), ("127.0.0.1.invalid", False)],
)
def test_what_counts_as_loopback(host, loopback):
    assert remote.is_loopback(f"http://{host}/") == loopback


def test_a_loopback_query_ignores_proxies(jsoc, monkeypatch):
    with JsocServer() as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "")
        assert usflux(jsoc) == ["2.5e+21"]
        assert proxy.requests == []


@pytest.mark.parametrize(
    ("series", "times", "keywords"),
    [
        (SHARP + "[? 1=1 ?]", ONE, ["USFLUX"]),
        (SHARP, ONE, ["USFLUX&op=x"]),
        (SHARP, ["2014.03.15][? 1=1 ?"], ["USFLUX"]),
        (SHARP, pd.DatetimeIndex([None]), ["USFLUX"]),
        (SHARP, pd.DatetimeIndex(["2014-03-15 00:10"]), ["USFLUX"]),
    ],
)
def test_only_validated_names_and_times_go_into_a_query(server, jsoc, series, times, keywords):
    with pytest.raises(InputError):
        jsoc.query(series, times, keywords)
    assert server.requests == []


def test_quality_and_missing_values_decide_what_is_good(server, jsoc):
    cases = [
        ({"QUALITY": "0x0000ffff"}, True),
        ({"QUALITY": "0x00010000"}, False),
        ({"QUALITY": "0x80000000"}, False),
        ({"QUALITY": "-2147483648"}, False),
        ({"R_VALUE": "0.000"}, True),
        ({"MEANPOT": "MISSING"}, False),
        ({"MEANPOT": "inf"}, False),
        ({"EPSZ": "-nan"}, False),
        ({"lorentz": False}, False),
    ]
    for harp, (values, _) in enumerate(cases, 2):
        server.add(harp, "2014-03-15 00:12", None, **values)
    assert fetch_records(jsoc, ONE)["good"].tolist() == [True, *(good for _, good in cases)]


def test_a_region_gets_the_days_first_good_record_of_any_patch_that_lists_it(server, jsoc):
    server.add(2, "2014-03-15 00:00", "12001,12002")
    server.add(2, "2014-03-15 00:12", "12001,12002", QUALITY="0x00010400")
    server.add(2, "2014-03-15 00:24", "12001,12002", lorentz=False)
    server.add(2, "2014-03-15 00:36", "12001,12002", TOTFZ="-7.25")
    server.add(2, "2014-03-15 00:48", "12001,12002")
    server.add(3, "2014-03-15 00:12", "12003,12000", AREA_ACR="900")
    wanted = pd.DataFrame({"region": [12000, 12002, 1200], "date": pd.Timestamp("2014-03-15")})
    records = first_region_records(jsoc, wanted)
    assert records[["region", "HARPNUM", "TOTFZ", "shared_patch"]].to_numpy().tolist() == [
        [12000, 1, 1.5, False],
        [12002, 2, -7.25, True],
    ]
    assert records["T_REC"].dt.minute.tolist() == [12, 36]


def test_jsocs_recorded_replies(server, jsoc, outside_data):
    def recorded(name):
        return (outside_data / "jsoc" / f"rs_list_{name}.json").read_bytes()

    server.faults = [recorded("error_status6"), recorded("sharp_720s_nrt_harp13900")]
    assert jsoc.query(SHARP, ONE, ["HARPNUM", "T_REC", "TOTUSJH"]).shape == (355, 3)
    server.faults = [recorded("mharp_720s_nrt_latest")]
    assert jsoc.query(SHARP, ONE, ["NOAA_ARS"])["NOAA_ARS"].tolist().count("MISSING") == 12
    server.faults = [recorded("empty"), recorded("empty")]
    assert fetch_records(jsoc, ONE).empty


def test_a_real_patch_at_full_cadence_gives_one_record_a_day(server, outside_data):
    real = pd.read_csv(outside_data / "jsoc" / "harp377_sharp_keywords_12min_2019.csv", dtype=str)
    for row in real.to_dict("records"):
        server.add(377, row["TRUE_TIME"], 11158, **{name: row[name] for name in SHARP_NAMES})
    server.record_cap = 300
    records = first_patch_records(Jsoc(server.url), pd.date_range("2011-02-10", "2011-02-15"))
    assert records["T_REC"].dt.strftime("%d %R").tolist() == [
        "10 22:00",
        *(f"{d} 00:12" for d in range(11, 16)),
    ]
    served = real.set_index("TRUE_TIME").loc["2011.02.15_00:12:00_TAI", list(SHARP_NAMES)]
    assert records.iloc[-1][list(SHARP_NAMES)].tolist() == list(map(float, served))
