import hashlib
import os
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from flarerf.solar.downloads import ChecksumError, NotPublishedError, UnavailableError, fetch

BODY = b"a,b\n1,2\n"
SHA256 = hashlib.sha256(BODY).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response({"/gone": 404, "/broken": 503}.get(self.path, 200))
        self.send_header("Content-Length", str(len(BODY) + 50 * (self.path == "/cut")))
        self.end_headers()
        self.wfile.write(BODY)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.delenv("FLARERF_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("FLARERF_DATA", str(tmp_path / "supplied"))
    monkeypatch.setenv("FLARERF_CACHE", str(tmp_path / "cache"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def cached_files(tmp_path):
    return [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once_and_then_found_in_the_cache(server, tmp_path):
    paths = [fetch("lists/t.csv", f"{server.url}/t", sha256=SHA256) for _ in range(2)]
    assert paths == [tmp_path / "cache/lists/t.csv"] * 2
    assert paths[0].read_bytes() == BODY
    assert server.requests == ["/t"]


def test_the_users_folder_comes_first_and_is_checked_too(server, tmp_path):
    fetch("t.csv", f"{server.url}/t")
    supplied = tmp_path / "supplied/t.csv"
    supplied.parent.mkdir()
    supplied.write_bytes(BODY)
    assert fetch("t.csv", f"{server.url}/t", sha256=SHA256) == supplied
    supplied.write_bytes(BODY + b"3,4\n")
    with pytest.raises(ChecksumError, match="supplied"):
        fetch("t.csv", f"{server.url}/t", sha256=SHA256)


@pytest.mark.parametrize(
    ("path", "sha256", "error", "message"),
    [
        ("/t", "0" * 64, ChecksumError, SHA256),
        ("/gone", None, NotPublishedError, "HTTP 404"),
        ("/broken", None, UnavailableError, "HTTP 503"),
        ("/cut", None, UnavailableError, "could not download"),
    ],
)
def test_a_failed_download_is_an_error_and_is_not_kept(server, tmp_path, path, sha256, error, message):
    with pytest.raises(error, match=message):
        fetch("t.csv", server.url + path, sha256=sha256)
    assert cached_files(tmp_path) == []


def test_a_download_that_the_caller_rejects_is_not_kept(server, tmp_path):
    with pytest.raises(ValueError, match="invalid literal"):
        fetch("t.csv", f"{server.url}/t", check=lambda path: int(path.read_text()))
    assert cached_files(tmp_path) == []


def test_an_old_copy_outlives_a_failed_renewal(server, tmp_path):
    os.utime(fetch("t.csv", f"{server.url}/t"), (0, 0))
    with pytest.raises(UnavailableError):
        fetch("t.csv", f"{server.url}/broken", max_age=timedelta(days=1))
    assert [path.read_bytes() for path in cached_files(tmp_path)] == [BODY]


def test_offline_means_no_request(server, monkeypatch):
    monkeypatch.setenv("FLARERF_OFFLINE", "1")
    with pytest.raises(UnavailableError, match="FLARERF_OFFLINE"):
        fetch("t.csv", f"{server.url}/t")
    assert server.requests == []


def test_an_old_copy_is_renewed_unless_offline(server, monkeypatch):
    for offline, requests in [("0", 1), ("1", 1), ("0", 2)]:
        monkeypatch.setenv("FLARERF_OFFLINE", offline)
        os.utime(fetch("t.csv", f"{server.url}/t", max_age=timedelta(days=1)), (0, 0))
        assert len(server.requests) == requests
