"""Serves the page on loopback, and passes its calls on to the service.

Another web site can make the browser send requests here. It cannot know the token, which travels in the
address's fragment and then in a header, nor pass the checks of Host and Origin.
"""

import hmac
import json
import secrets
from collections.abc import Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from urllib.parse import urlencode

from harkback import Client, HarkbackError
from harkback_server.explorer.calls import CALLS, RefusedError, pass_on

_LARGEST_REQUEST = 1 << 20
_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Explorer(ThreadingHTTPServer):
    def __init__(self, client: Client, user_id: str = "", port: int = 0) -> None:
        """With a `user_id`, the page can reach no other user."""
        super().__init__(("127.0.0.1", port), _Request)
        self.client = client
        self.user_id = user_id
        self.token = secrets.token_urlsafe(24)
        self.hosts = {f"{host}:{self.server_port}" for host in ("127.0.0.1", "localhost")}
        self.pages = _read_pages()

    @property
    def url(self) -> str:
        fragment = urlencode({"token": self.token} | ({"user": self.user_id} if self.user_id else {}))
        return f"http://127.0.0.1:{self.server_port}/#{fragment}"


class _Request(BaseHTTPRequestHandler):
    server: Explorer
    timeout = 30

    def do_GET(self) -> None:
        if self.headers["Host"] not in self.server.hosts:
            self._refuse(HTTPStatus.FORBIDDEN, "open the address that `harkback explore` printed")
        elif page := self.server.pages.get(self.path):
            self._answer(HTTPStatus.OK, *page)
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")

    def do_POST(self) -> None:
        host, length = self.headers["Host"], self.headers.get("Content-Length", "")
        is_ours = (
            host in self.server.hosts
            and self.headers["Origin"] in (None, f"http://{host}")
            and hmac.compare_digest(self.headers.get("X-Token", "").encode(), self.server.token.encode())
        )
        if not is_ours:
            self._refuse(HTTPStatus.FORBIDDEN, "open the address that `harkback explore` printed")
        elif (method := CALLS.get(self.path.removeprefix("/calls/"))) is None:
            self._refuse(HTTPStatus.NOT_FOUND, "the page makes no such call")
        elif not (length.isdecimal() and len(length) < 10 and int(length) <= _LARGEST_REQUEST):
            self._refuse(
                HTTPStatus.BAD_REQUEST, f"a request needs a length of at most {_LARGEST_REQUEST:,} bytes"
            )
        else:
            try:
                answer = pass_on(
                    self.server.client, method, self.rfile.read(int(length)), self.server.user_id
                )
            except (HarkbackError, RefusedError) as error:
                self._refuse(HTTPStatus.BAD_REQUEST, str(error))
            else:
                self._answer(HTTPStatus.OK, "application/json", answer)

    def log_message(self, format: str, *args: object) -> None:
        """Nothing is logged: a request line is another site's text."""

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._answer(status, "application/json", json.dumps({"error": message}).encode())

    def _answer(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        headers = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def _read_pages() -> Mapping[str, tuple[str, bytes]]:
    """All of them, at start, so that no request names a file."""
    root = files("harkback_server.explorer") / "page"
    pages = {
        prefix + file.name: (_TYPES[suffix], file.read_bytes())
        for prefix, folder in (("/", root), ("/vendor/", root / "vendor"))
        for file in folder.iterdir()
        if (suffix := file.name.rpartition(".")[2]) in _TYPES
    }
    return pages | {"/": pages["/index.html"]}
