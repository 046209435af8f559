"""Downloads, from a hub on the loopback interface."""

import hashlib
import shutil
import socket
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save

from shapesearch_gui.descriptors.downloads.hub import HubFile, fetch
from shapesearch_gui.errors import Cancelled, DescriptorUnavailable
from shapesearch_gui.progress import Progress

CONTENT = save({"weight": np.random.default_rng(0).random(3 << 17)})  # 3 MB
COMMIT = "1" * 40
FILE = HubFile("A network", "a/b", revision=COMMIT, sha256=hashlib.sha256(CONTENT).hexdigest())


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.paths.append(self.path)
        self.send_response(self.server.status)
        if self.server.is_hub:
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("X-Xet-Hash", "2" * 64)  # offers Xet, as the real one does
            self.send_header("X-Xet-Refresh-Route", f"{constants.ENDPOINT}/xet")
        self.send_header("Content-Length", len(CONTENT))
        self.end_headers()

    def do_GET(self):
        hub = self.server
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.ranges else 0
        hub.starts.append(start)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(CONTENT) - start)
        self.end_headers()
        self.wfile.write(hub.content[start : start + hub.most])
        hub.awake.wait()

    def do_CONNECT(self):
        self.send_error(407)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.status, server.is_hub, server.ranges = 200, True, True
        server.content, server.most = CONTENT, len(CONTENT)
        server.paths, server.starts, server.awake = [], [], threading.Event()
        server.awake.set()
        server.url = f"http://127.0.0.1:{server.server_port}"
        for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
            monkeypatch.delenv(name.upper(), raising=False)
        point_at(server.url, monkeypatch)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.awake.set()
        server.shutdown()
    huggingface_hub.close_session()


def point_at(url, monkeypatch):
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    huggingface_hub.close_session()


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


def failure():
    with pytest.raises(DescriptorUnavailable, match="could not be fetched") as caught:
        fetch(FILE, Progress())
    return str(caught.value)


@pytest.mark.parametrize("file", [FILE, replace(FILE, revision="main", sha256="")])
def test_a_file_is_downloaded_once_and_again_if_damaged(hub, file):
    progress = Progress()
    path = fetch(file, progress)
    assert path.read_bytes() == CONTENT
    assert (progress.done, progress.total) == (3, 3)
    assert fetch(file, Progress()) == path
    assert hub.paths == [f"/a/b/resolve/{file.revision}/model.safetensors"]
    path.write_bytes(CONTENT[:5000])
    assert fetch(file, Progress()).read_bytes() == CONTENT


@pytest.mark.parametrize("ranges", [True, False])
def test_cancel_stops_a_silent_download_and_the_next_resumes_it(hub, ranges):
    class Impatient(Progress):
        def changed(self):
            if self.done:
                self.cancel()

    hub.most, hub.ranges = 2 << 20, ranges
    hub.awake.clear()
    with pytest.raises(Cancelled):
        fetch(FILE, Impatient())
    hub.awake.set()
    for thread in threading.enumerate():
        if thread.name == "download":
            thread.join()
    assert hub.starts == [0]
    hub.most = len(CONTENT)
    assert fetch(FILE, Progress()).read_bytes() == CONTENT
    assert (hub.starts[1] >= 1 << 20) == ranges


def test_a_connection_that_keeps_breaking_still_delivers(hub):
    hub.most = 1 << 20
    assert fetch(FILE, Progress()).read_bytes() == CONTENT
    assert len(hub.starts) == 4


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ({"status": 404}, "no such file"),
        ({"status": 403}, "refuses access"),
        ({"status": 429}, "too many requests"),
        ({"status": 503}, "HTTP 503"),
        ({"is_hub": False}, "login page"),
        ({"content": CONTENT[:-1] + b"x"}, "damaged"),
        ({"most": 0}, "connection broke"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_servers_failure_is_named(hub, state, cause):
    vars(hub).update(state)
    assert cause in (message := failure())
    assert "Connect to the network" not in message


def test_having_no_network_is_named(hub, closed_port, monkeypatch):
    point_at(f"http://{closed_port}", monkeypatch)
    assert "Connect to the network" in failure()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE" in failure()


def test_a_proxys_failure_is_named_without_its_password(hub, closed_port, monkeypatch):
    for proxy, cause in ((closed_port, "proxy cannot be reached"), (hub.url[7:], "407")):
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:secret@{proxy}")
        point_at(f"https://{closed_port}", monkeypatch)
        assert cause in (message := failure())
        assert "secret" not in message


def test_a_full_or_unwritable_cache_is_named(hub, monkeypatch):
    Path(constants.HF_HUB_CACHE).touch()
    assert "cannot be written" in failure()
    Path(constants.HF_HUB_CACHE).unlink()
    usage = shutil.disk_usage(".")._replace(free=1 << 20)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    assert "is full" in failure()
    assert not hub.starts


def test_opening_weights_loads_no_hub_client():
    program = (
        "import sys; from shapesearch_gui.descriptors.weights.sets import open_weights;"
        "open_weights(); sys.exit('huggingface_hub' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
