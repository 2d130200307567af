"""GitHub's issues API on loopback, as its documentation describes it."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

from tests.support import ISSUE, serving

TITLE, _, BODY = ISSUE.partition("\n\n")
ISSUES = [
    {"number": 130, "title": "Round to the cent", "body": "A fix.", "pull_request": {"url": "…"}},
    {"number": 129, "title": TITLE, "body": BODY.replace("\n", "\r\n")},
    *({"number": n, "title": f"Wish {n}", "body": None} for n in range(128, 0, -1)),
]
COMMENTS = [{"body": f"Me too, {n}."} for n in range(101)]


@contextmanager
def github():
    state = SimpleNamespace(headers=[], refusal=None)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.headers.append(self.headers)
            path, query = urlsplit(self.path)[2:4]
            routes = {f"/repos/shop/books/issues/{issue['number']}": issue for issue in ISSUES}
            routes["/repos/shop/books/issues"] = ISSUES
            routes["/repos/shop/books/issues/129/comments"] = COMMENTS
            if state.refusal:
                self.answer(*state.refusal, {"message": "Refused"})
            elif "/renamed/" in path:
                self.answer(301, {"Location": self.path.replace("renamed", "books")}, {})
            elif path not in routes:
                self.answer(404, {}, {"message": "Not Found"})
            elif isinstance(routes[path], dict):
                self.answer(200, {}, routes[path])
            else:
                self.page(path, parse_qs(query), routes[path])

        def page(self, path, query, items):
            size, page = int(query.get("per_page", [30])[0]), int(query.get("page", [1])[0])
            link = f'<{state.address}{path}?per_page={size}&page={page + 1}>; rel="next"'
            headers = {"Link": link} if page * size < len(items) else {}
            self.answer(200, headers, items[(page - 1) * size : page * size])

        def answer(self, status, headers, body):
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with serving(Handler) as state.address:
        yield state
