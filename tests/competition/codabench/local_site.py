"""A small Codabench on loopback: the API on one port, and the storage on another."""

import io
import json
import re
import threading
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN, ENTRANT_TOKEN = "0f" * 20, "e1" * 20
SIGNATURE = "X-Amz-Signature=5ec2e7"
COMPETITION, CLOSED_PHASE, PHASE = 3, 6, 7
COLUMNS = ["R1", "Grade"]


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: bytes


@dataclass
class Reply:
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


def record(number, owner="lay-lab", status="Finished", scores=(), **changes):
    return {
        "id": number,
        "owner": owner,
        "phase": PHASE,
        "phase_name": "Test",
        "filename": "run.zip",
        "created_when": f"2030-05-02T{number // 60:02}:{number % 60:02}:00.250000Z",
        "status": status,
        "status_details": None,
        "parent": None,
        "on_leaderboard": False,
        "is_soft_deleted": False,
        "scores": [{"column_key": key, "score": score} for key, score in dict(scores).items()],
        **changes,
    }


def zipped(text):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("plos.txt"), text)
    return content.getvalue()


def phase(number, is_blind):
    is_open = number == PHASE
    return {
        "id": number,
        "index": int(is_open),
        "name": "Test" if is_open else "Validation",
        "status": "Current" if is_open else "Previous",
        "start": "2030-05-01T00:00:00Z" if is_open else "2030-03-01T00:00:00Z",
        "end": None if is_open else "2030-04-30T23:59:59Z",
        "hide_score_output": is_blind and is_open,
        "tasks": [{"public_datasets": [{"type": "reference_data", "key": "hidden"}]}],
    }


class LocalSite:
    def __init__(self):
        self.paged = True  # as since August 2026; False is v1.25
        self.serves_datasets = False  # to anyone, as v1.25 does
        self.is_blind = False
        self.worker = None  # turns an upload into the fields of its record
        self.datasets = {}  # by key
        self.reruns = {}  # the id whose file each shares
        self.records = {}
        self.files = {}
        self.stored_when = {}
        self.allowance = {"can": True, "reason": None}
        self.creation = [{"status": "Finished", "resulting_competition": COMPETITION}]
        self.progress = []  # what a new submission is, each time that it is asked for
        self.faults = {}  # a path's end -> what comes before its proper replies
        self.api_requests, self.storage_requests = [], []

    def add(self, entry, upload=None):
        self.records[entry["id"]] = entry
        self.files[f"/{entry['id']}.zip"] = upload or zipped(f"upload {entry['id']}")

    def sent(self, method, path):
        return [r for r in self.api_requests if (r.method, r.path) == (method, f"/api/{path}")]

    @contextmanager
    def running(self):
        with (
            self._serve(self._api, self.api_requests) as self.url,
            self._serve(self._storage, self.storage_requests) as self.storage_url,
        ):
            yield self

    def _signed(self, path):
        return f"{self.storage_url}{path}?{SIGNATURE}"

    def _api(self, request):
        if key := re.fullmatch(r"/datasets/download/(.+)/", request.path):
            is_served = self.serves_datasets and key[1] in self.datasets
            return (
                Reply(status=302, headers={"Location": "/private/x.zip"})
                if is_served
                else Reply(status=404)
            )
        token = request.headers.get("Authorization", "").removeprefix("Token ")
        if token not in (TOKEN, ENTRANT_TOKEN):
            return Reply({"detail": "Invalid token."}, 403)
        path = request.path.removeprefix("/api/")
        number = int(found[0]) if (found := re.search(r"\d+", path)) else None
        body = json.loads(request.body) if request.body else {}
        match request.method, re.sub(r"\d+", "N", path):
            case "GET", "competitions/":
                mine = [*({"id": -n} for n in range(25)), {"id": COMPETITION}]  # on page 2
                return Reply(self._page(mine if token == TOKEN else [], request, 20))
            case "GET", "competitions/N/" if number == COMPETITION:
                return Reply({"phases": [phase(n, self.is_blind) for n in (PHASE, CLOSED_PHASE)]})
            case "GET", "competitions/N/" | "competitions/-N/":
                return Reply({"phases": []})
            case "DELETE", "competitions/N/":
                return Reply(status=204)
            case "GET", "competitions/N/creation_status/":
                self.datasets["hidden"] = {"id": 900, "key": "hidden", "type": "reference_data"}
                return Reply(_next_state(self.creation))
            case "GET", "phases/N/" if number in (PHASE, CLOSED_PHASE):
                return Reply(phase(number, self.is_blind))
            case "GET", "phases/N/get_leaderboard/":
                return Reply({"tasks": [{"columns": [{"key": key} for key in COLUMNS]}]})
            case "GET", "can_make_submission/N/":
                return Reply(self.allowance)
            case "POST", "datasets/":
                number = len(self.sent("POST", "datasets/"))
                key = f"key{number}"
                self.datasets[key] = {"id": number, "key": key, **body}
                return Reply({"key": key, "sassy_url": self._signed("/sent.zip")}, 201)
            case "GET", "datasets/":
                found = [d for key, d in self.datasets.items() if key == request.query["key"]]
                return Reply({"count": len(found), "next": None, "results": found})
            case "DELETE", "datasets/N/":
                self.datasets = {key: d for key, d in self.datasets.items() if d["id"] != number}
                return Reply(status=204)
            case "PUT", "datasets/completed/keyN/":
                return Reply({"status_id": 1})
            case "POST", "submissions/":
                number, upload = len(self.records) + 1, self.files["/sent.zip"]
                if self.worker:
                    self.add(record(number, **self.worker(upload)), upload)
                    self.progress = [self.records[number]]
                return Reply({"id": number}, 201)
            case "GET", "submissions/N/":
                return Reply(_next_state(self.progress))
            case "GET", "submissions/N/get_details/":
                names = [name for name in self.files if "std" in name]
                return Reply({"logs": [{"name": n, "data_file": self._signed(n)} for n in names]})
            case "GET", "submissions/":
                rows = [self.records[number] for number in sorted(self.records, reverse=True)]
                return Reply(self._page(rows, request, 50))
            case "POST", "submissions/download_many/":
                name = "{}_user_PhaseId7_2030-05-02:00-00_run.zip".format
                urls = {
                    n: self._signed(f"/{self.reruns.get(n, n)}.zip") for n in sorted(body["pks"])
                }
                return Reply([{"name": name(n), "url": url} for n, url in urls.items()])
        return Reply({"detail": "Not found."}, 404)

    def _page(self, rows, request, size):
        if not self.paged:
            return rows
        page = int(request.query.get("page", 1))
        # A wrong address, as behind a proxy. Here it is one that must never get the token.
        following = f"{self.storage_url}/api/submissions/?page={page + 1}"
        return {
            "count": len(rows),
            "next": following if page * size < len(rows) else None,
            "results": rows[(page - 1) * size : page * size],
        }

    def _storage(self, request):
        if request.method == "PUT":
            # S3 signs the type, and takes no upload of unknown length.
            if request.headers["Content-Type"] != "application/zip" or not request.body:
                return Reply(status=403)
            self.files[request.path] = request.body
            return Reply()
        if request.path not in self.files:
            return Reply(status=404)
        when = self.stored_when.get(request.path, "Wed, 01 May 2030 00:00:00 GMT")
        return Reply(self.files[request.path], headers={"Last-Modified": when})

    def _fault(self, path):
        waiting = next((f for end, f in self.faults.items() if path.endswith(end) and f), [None])
        fault = waiting.pop(0)
        return fault() if callable(fault) else fault

    @contextmanager
    def _serve(self, answer, log):
        site = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                query = dict(parse_qsl(url.query))
                log.append(request := Request(self.command, url.path, query, self.headers, body))
                reply = site._fault(url.path) or answer(request)
                is_json = not isinstance(reply.body, bytes)
                content = json.dumps(reply.body).encode() if is_json else reply.body
                kind = "application/json" if is_json else "text/plain"
                self.send_response(reply.status)
                headers = {"Content-Type": kind, "Content-Length": len(content), **reply.headers}
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PUT = do_DELETE = respond

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()


def _next_state(states):
    return states.pop(0) if len(states) > 1 else states[0]
