"""The part of cairn's HTTP API that the backend uses."""

import contextlib
import hashlib
import http.client
import json
import random
import re
import time
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

_MAX_NAME = 128
_MAX_PREFIX = _MAX_NAME - len("sha256.") - 64
_MAX_RESULT = 4 << 20
_SMALL_BODY = 64 << 10
_RETRIES = 5
_MAX_WAIT_SECONDS = 5


class Failure(Exception):
    """Its status is the HTTP status that it is like, or 0 if it says nothing about a file."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class _Answer(NamedTuple):
    status: int
    retry_after: str
    body: bytes

    def detail(self) -> str:
        with contextlib.suppress(ValueError, LookupError, TypeError):  # a proxy's answer need not be JSON
            return str(json.loads(self.body)["detail"])
        return f"the server answered with status {self.status}"


class Client:
    """It keeps no state, so any number of threads may use it at once."""

    def __init__(
        self,
        url: str,
        token: str,
        *,
        template: str | None,
        prefix: str,
        ttl_seconds: int | None,
        actor: str | None,
        timeout_seconds: float,
    ) -> None:
        parts, token = urlsplit(url), token.strip()
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("url must start with http:// or https://")
        if not re.fullmatch("[!-~]+", token):
            raise ValueError('token must be one that "cairn token add" printed')
        if not re.fullmatch(r"\w[\w.-]*", prefix, re.ASCII) or len(prefix) > _MAX_PREFIX:
            raise ValueError(f"prefix must be the start of a workspace's name, of 1 to {_MAX_PREFIX} ASCII characters")
        if actor is not None and not re.fullmatch(r"[\w.:@-]{1,64}", actor, re.ASCII):
            raise ValueError("actor must be 1 to 64 letters, digits and _ . : @ -")
        # Unlike urlopen, these follow no redirect and take no proxy from the environment.
        self._connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        self._host, self._port = parts.hostname, parts.port or self._connect.default_port
        self._base = parts.path.rstrip("/") + "/v1/workspaces"
        self._headers = {"Authorization": f"Bearer {token}"} | ({"Cairn-Actor": actor} if actor else {})
        self._new = {"fork": template or "", "ttl_seconds": ttl_seconds or 0}
        self._prefix, self._timeout = prefix, timeout_seconds

    def name(self, thread: str) -> str:
        """An id that is kept has no dot and a hashed one has, so no two threads share a name."""
        if not thread or re.search("[\ud800-\udfff]", thread):
            raise Failure("a thread's id must be text, and not empty")
        if re.fullmatch(r"[\w-]+", thread, re.ASCII) and len(self._prefix + thread) <= _MAX_NAME:
            return self._prefix + thread
        return f"{self._prefix}sha256.{hashlib.sha256(thread.encode()).hexdigest()}"

    def tool(self, workspace: str, tool: str, args: dict[str, object]) -> dict[str, Any]:
        answer = self._use(workspace, "POST", f"tools/{tool}?max_result={_MAX_RESULT}", _encode(args))
        if answer.status != 200:
            raise Failure(answer.detail())
        try:
            result = json.loads(answer.body)
            if result["is_error"]:
                raise Failure(re.sub("(?m)^Error: ", "", result["text"], count=1).rstrip(), result["error_status"])
            return dict(result["data"])
        except (ValueError, LookupError, TypeError) as error:
            raise Failure("the server's answer is not a tool's result") from error

    def file(self, workspace: str, path: str, content: bytes | None = None) -> bytes:
        """Download a file, or given content, upload it."""
        if path == "/":  # the route needs a path
            raise Failure("/: is a directory", 400)
        answer = self._use(workspace, "GET" if content is None else "PUT", "files" + quote(path), content)
        if answer.status >= 300:
            raise Failure(answer.detail(), answer.status)
        return answer.body

    def _use(self, workspace: str, method: str, route: str, body: bytes | None) -> _Answer:
        # Nothing is remembered about a workspace, since it may expire or be dropped at any time.
        route = f"/{workspace}/{route}"
        if len(body or b"") <= _SMALL_BODY:  # a large one is not worth sending twice
            answer = self._send(method, route, body)
            if answer.status != 404:
                return answer
        self._ensure(workspace)
        return self._send(method, route, body)

    def _ensure(self, name: str) -> None:
        answer = self._send("GET", f"/{name}", None)
        if answer.status == 404:
            answer = self._send("POST", "", _encode({"name": name, **self._new}))
        if answer.status >= 300 and answer.status != 409:
            raise Failure(f"cannot open or make the workspace {name}: {answer.detail()}")

    def _send(self, method: str, route: str, body: bytes | None) -> _Answer:
        # Only a 429 is tried again: after any other failure, an edit may have been made.
        for _ in range(_RETRIES):
            answer = self._send_once(method, route, body)
            if answer.status != 429:
                return answer
            seconds = min(float(answer.retry_after), _MAX_WAIT_SECONDS) if answer.retry_after.isdecimal() else 1
            time.sleep(seconds * random.uniform(1, 1.25))  # or all who were refused come back at once
        return self._send_once(method, route, body)

    def _send_once(self, method: str, route: str, body: bytes | None) -> _Answer:
        headers = self._headers | ({"Content-Type": "application/json"} if method == "POST" else {})
        try:
            with contextlib.closing(self._connect(self._host, self._port, timeout=self._timeout)) as connection:
                connection.connect()
                with contextlib.suppress(ConnectionError):  # a refusal can come before the body is all sent
                    connection.request(method, self._base + route, body, headers)
                with connection.getresponse() as response:
                    return _Answer(response.status, response.getheader("Retry-After", ""), response.read())
        except (OSError, http.client.HTTPException, UnicodeError) as error:
            raise Failure(f"the request to cairn failed: {error}") from error


def _encode(value: dict[str, object]) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")
