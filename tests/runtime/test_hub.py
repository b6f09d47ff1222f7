"""The hub's real client, against a small hub on this machine."""

import hashlib
import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
from huggingface_hub import constants

import layscore
from layscore import SetupError
from layscore.runtime.checkpoints import locate

COMMIT = "0123456789" * 4


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        server.requests.append(path)
        status, headers, body = 200, {"X-Repo-Commit": COMMIT}, b""
        if server.faults and server.failing in path:
            status, code = server.faults.pop()
            if not status:
                return  # hangs up
            headers = {"X-Error-Code": code}
        elif "/tree/" in path:
            entries = [
                {"type": "file", "path": name, "size": len(content), "oid": "0" * 40}
                for name, content in server.files.items()
            ]
            body = json.dumps(entries).encode()
        elif "/resolve/" in path:
            body = server.files[path.rpartition("/")[2]]
            headers["ETag"] = hashlib.sha1(body).hexdigest()
        else:
            status = 404
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tiny_models, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {path.name: path.read_bytes() for path in tiny_models["bertscore"].iterdir()}
        server.files |= {"pytorch_model.bin": b"a second copy", "onnx/config.json": b"{}"}
        server.requests, server.faults, server.failing, server.waits = [], [], "/tree/", []
        api = huggingface_hub.HfApi(f"http://127.0.0.1:{server.server_port}", token=False)
        monkeypatch.setattr(huggingface_hub, "list_repo_files", api.list_repo_files)
        for name, value in {
            "ENDPOINT": api.endpoint,
            "HUGGINGFACE_CO_URL_TEMPLATE": api.endpoint
            + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        connect = socket.create_connection

        def connect_here_only(address, *args, **kwargs):
            if address != server.server_address:
                pytest.fail(f"the client tried to reach {address}")
            return connect(address, *args, **kwargs)

        monkeypatch.setattr(socket, "create_connection", connect_here_only)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        huggingface_hub.close_session()  # a kept connection or proxy would pass by the above
        monkeypatch.setattr(time, "sleep", server.waits.append)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
        huggingface_hub.close_session()


def test_an_unpinned_model_is_fetched_once_and_signed_with_its_commit(server):
    options = {"metrics": "bertscore", "models": {"bertscore": "lab/tiny"}, "cache": False}
    result = layscore.evaluate(["A cat."], ["A dog."], **options)
    assert result.signature.models == {"bertscore": f"lab/tiny@{COMMIT}"}
    server.requests.clear()
    fetched = {path.name for path in locate("lab/tiny").folder.iterdir()}
    assert fetched == set(server.files) - {"pytorch_model.bin", "onnx/config.json"}
    assert server.requests == []


@pytest.mark.parametrize("failing", ["/tree/", "model.safetensors"])
@pytest.mark.parametrize(
    ("status", "code", "cause"),
    [
        (401, "GatedRepo", "GatedRepo"),
        (404, "RepoNotFound", "RepositoryNotFound"),
        (404, "RevisionNotFound", "RevisionNotFound"),
        (403, "", "403"),
    ],
)
def test_a_lasting_fault_is_named_at_once(server, failing, status, code, cause):
    server.failing, server.faults = failing, [(status, code)] * 99
    with pytest.raises(SetupError, match=cause):
        locate("lab/tiny")
    assert server.waits == []


@pytest.mark.parametrize("failing", ["/tree/", "model.safetensors"])
@pytest.mark.parametrize(("status", "cause"), [(429, "429"), (503, "503"), (0, "disconnected")])
def test_a_passing_fault_is_retried_but_not_for_ever(server, failing, status, cause):
    server.failing, server.faults = failing, [(status, "")] * 99
    with pytest.raises(SetupError, match=cause):
        locate("lab/tiny")
    server.faults = [(status, "")] * 2
    weights = locate("lab/tiny").folder / "model.safetensors"
    assert weights.read_bytes() == server.files["model.safetensors"]


def test_offline_mode_is_named(server, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(SetupError, match="HF_HUB_OFFLINE"):
        locate("lab/tiny")
    assert server.requests == []


def test_a_hub_out_of_reach_is_named(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(SetupError, match="ConnectError"):
        locate("lab/tiny")


def test_a_repository_without_weights_is_refused(server):
    server.files = {"config.json": b"{}"}
    with pytest.raises(SetupError, match="not a transformers model"):
        locate("lab/tiny")


def test_a_name_that_cannot_be_one_is_refused(server):
    with pytest.raises(SetupError, match="Check its name"):
        locate("my model!")
