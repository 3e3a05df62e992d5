"""As much of GitHub's API as comments on one pull request need."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

TOKEN = "made-up"
BOT = {"login": "github-actions[bot]", "type": "Bot"}
COMMENTS = "/repos/me/kernel/issues/7/comments"


class MockGitHub(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.user = BOT  # Whose the token is.
        self.refused_methods: set[str] = set()
        self.comments: list[dict[str, Any]] = []
        self.requests = 0

    def add(self, user: dict[str, str], body: str) -> None:
        self.comments.append({"id": len(self.comments), "user": user, "body": body})

    def answer(self, method: str, target: str, body: str) -> tuple[int, object]:
        url = urlsplit(target)
        if method in self.refused_methods:
            return 403, {}
        if (method, url.path) == ("GET", "/user"):
            return (403, {}) if self.user == BOT else (200, self.user)
        if (method, url.path) == ("GET", COMMENTS):
            query = parse_qs(url.query)
            size, page = int(query["per_page"][0]), int(query["page"][0])
            return 200, self.comments[(page - 1) * size : page * size]
        if (method, url.path) == ("POST", COMMENTS):
            self.add(self.user, body)
            return 201, {}
        folder, _, number = url.path.rpartition("/")
        if (method, folder) == ("PATCH", "/repos/me/kernel/issues/comments"):
            self.comments[int(number)]["body"] = body
            return 200, {}
        return 404, {}


class Handler(BaseHTTPRequestHandler):
    server: MockGitHub

    def do_GET(self) -> None:
        self.server.requests += 1
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(sent)["body"] if sent else ""
        allowed = self.headers["Authorization"] == f"Bearer {TOKEN}"
        status, answer = self.server.answer(self.command, self.path, body) if allowed else (401, {})
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *_arguments: Any) -> None:
        pass
