"""A loopback server that speaks JSOC's jsoc_info protocol, and fails on request."""

import json
import re
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from flarerf.solar.parameters import LORENTZ_NAMES, SHARP_NAMES

SHARP, NRT, LORENTZ = "hmi.sharp_cea_720s", "hmi.sharp_cea_720s_nrt", "cgem.lorentz"
COMMON = ("HARPNUM", "T_REC", "QUALITY", "NOAA_AR", "NOAA_ARS", "LON_FWT", "LAT_FWT")
KEYWORDS = {SHARP: (*COMMON, *SHARP_NAMES), NRT: (*COMMON, *SHARP_NAMES), LORENTZ: (*COMMON, *LORENTZ_NAMES)}
TIME = r"\d{4}\.\d\d\.\d\d_\d\d:\d\d:\d\d_TAI"
HANG, CUT_OFF = "hang", "cut off"


class JsocServer(ThreadingHTTPServer):
    """`faults` answer the next requests: None (no fault), HANG, CUT_OFF, an HTTP status, or a body.

    `files` holds a body or an HTTP status for each other path.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/cgi-bin/ajax"
        self.records = {series: defaultdict(dict) for series in KEYWORDS}
        self.files, self.requests, self.faults = {}, [], []
        self.record_cap = 75_000
        self.closing, self.hanging = threading.Event(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def add(self, harp, time, regions, *, lorentz=True, nrt=False, **values):
        """Add a record at a time such as "2014-03-15 00:12". Parameters that are not given are 1.5."""
        stamp = f"{time[:10].replace('-', '.')}_{time[11:16]}:00_TAI"
        record = dict.fromkeys([*SHARP_NAMES, *LORENTZ_NAMES], "1.5") | {
            "HARPNUM": harp,
            "T_REC": stamp,
            "QUALITY": "0x00000000",
            "NOAA_AR": str(regions or 0).split(",")[0],
            "NOAA_ARS": regions or "MISSING",
            "LON_FWT": "10.0",
            "LAT_FWT": "-15.0",
        }
        for series in [NRT] if nrt else [SHARP, LORENTZ] if lorentz else [SHARP]:
            self.records[series][stamp][harp] = record | values

    def answer(self, query):
        asked = re.fullmatch(rf"([\w.]+)\[\]\[(?:({TIME})-({TIME})|((?:{TIME},?)+))\]", query["ds"])
        if not asked or asked[1] not in KEYWORDS:
            return {"status": 1, "error": "unknown series or malformed record set"}
        series, first, last, listed = asked.groups()
        held = self.records[series]
        times = listed.split(",") if listed else sorted(time for time in held if first <= time <= last)
        found = [record for time in times for record in held.get(time, {}).values()]
        if query["op"] == "rs_summary" or not found:
            return {"count": len(found), "runtime": 0.01, "status": 0}
        found = found[: self.record_cap]
        keywords = [
            {
                "name": key,
                "values": [str(row[key]) if key in KEYWORDS[series] else "Invalid KeyLink" for row in found],
            }
            for key in query["key"].split(",")
        ]
        return {"keywords": keywords, "segments": [], "links": [], "count": len(found), "status": 0}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        server.requests.append(query or address.path)
        fault = server.faults.pop(0) if server.faults else None
        if fault == HANG:
            server.hanging.set()
            server.closing.wait(30)
        elif fault == CUT_OFF:
            self.reply(200, b'{"keywords": [', length=1000)
        elif isinstance(fault, int):
            self.reply(fault, b"<html>Trouble</html>")
        elif fault is not None:
            self.reply(200, fault)
        elif address.path == "/cgi-bin/ajax/jsoc_info":
            self.reply(200, json.dumps(server.answer(query)).encode("latin-1"))
        else:
            body = server.files.get(address.path, 404)
            self.reply(*((body, b"") if isinstance(body, int) else (200, body)))

    def reply(self, status, body, length=None):
        self.send_response(status)
        self.send_header("Content-Length", str(length or len(body)))
        if status == 302:
            self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass
