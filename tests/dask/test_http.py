"""Dask's jobs on a source that a failing HTTP server on 127.0.0.1 serves."""

import pickle
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import huffpack
import huffpack.dask
from huffpack.dask import retrying
from tests.samples import prose

pytest.importorskip("aiohttp")

TEXT = prose(300_000)
HANG_UP = 0


class Handler(BaseHTTPRequestHandler):
    """The server's `fate` gives the status of each request by its number, or None to serve it."""

    def do_GET(self):
        status = self.server.fate(self.server.requests)
        self.server.requests += 1
        if status == HANG_UP:
            return
        start, _, last = self.headers.get("Range", f"bytes=0-{len(TEXT)}").removeprefix("bytes=").partition("-")
        body = b"" if status else TEXT[int(start) : int(last) + 1]
        self.send_response(status or (206 if "Range" in self.headers else 200))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(retrying, "PAUSES", (0, 0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = 0, f"http://127.0.0.1:{server.server_port}/text?key=1"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("status", [503, 429, HANG_UP])
def test_a_temporary_failure_is_retried(status, server, tmp_path):
    server.fate = lambda number: None if number % 4 == 3 else status
    huffpack.dask.compress_file(server.url, tmp_path / "a", scheduler="sync")
    assert (tmp_path / "a").read_bytes() == huffpack.compress(TEXT)


@pytest.mark.parametrize(("status", "kind"), [(403, PermissionError), (503, OSError)])
def test_a_lasting_failure_is_named_whenever_it_starts(status, kind, server, tmp_path):
    server.fate = lambda number: None
    huffpack.dask.compress_file(server.url, tmp_path / "a", scheduler="sync")
    for first in range(server.requests):
        server.requests, server.fate = 0, lambda number, first=first: status if number >= first else None
        with pytest.raises(OSError, match=f"answered {status}") as caught:
            huffpack.dask.compress_file(server.url, tmp_path / "b", scheduler="sync")
        assert type(pickle.loads(pickle.dumps(caught.value))) is kind
    with pytest.raises(kind, match=f"answered {status}"):
        huffpack.dask.analyze_files(server.url, scheduler="sync")
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_a_missing_source(server, tmp_path):
    server.fate = lambda number: 404
    with pytest.raises(FileNotFoundError):
        huffpack.dask.compress_file(server.url, tmp_path / "a", scheduler="sync")
