"""A test process's side of erdo-proxy's control API."""

from __future__ import annotations

import json
import os
from contextlib import closing
from socket import SOCK_STREAM, getaddrinfo, socket
from typing import Any
from urllib.parse import urlsplit

#: Names the current test's run. The proxy URL cannot: it stays the same from test to test.
CURRENT_RUN = "ERDO_PROXY_TEST_RUN"

#: As it is before a plug-in that blocks the network replaces it.
_connect = socket.connect


class RealFiles:
    """As they are before a test fakes the files. In a class, since pyfakefs also replaces what a module holds."""

    open = staticmethod(open)
    access = staticmethod(os.access)
    remove = staticmethod(os.remove)
    replace = staticmethod(os.replace)


class ProxyError(Exception):
    """The proxy is not there, or refused what it was asked."""


class Connection:
    """A bare socket, so that neither the proxy variables nor a test's HTTP stubs get in the way."""

    def __init__(self, proxy_url: str) -> None:
        self._url = urlsplit(proxy_url)
        self._host = self._url.netloc.rpartition("@")[2]
        self._socket: socket | None = None
        self._pid = os.getpid()

    def ask(self, method: str, path: str, body: dict[str, Any] | None = None) -> Any:
        data = b"" if body is None else json.dumps(body).encode()
        head = f"{method} /_erdo/{path} HTTP/1.1\r\nhost: {self._host}\r\ncontent-type: application/json\r\n"
        try:
            answer = json.loads(self._exchange(f"{head}content-length: {len(data)}\r\n\r\n".encode() + data))
        except (OSError, ValueError) as error:
            raise ProxyError(f"erdo-proxy does not answer at {self._host}: {error}") from None
        if "error" in answer:
            raise ProxyError(f"erdo-proxy: {answer['error']['message']}")
        return answer

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def _open(self) -> socket:
        # A forked child must not read its parent's replies.
        if self._socket and self._pid == os.getpid():
            return self._socket
        self.close()
        family, kind, _, _, address = getaddrinfo(self._url.hostname, self._url.port or 80, type=SOCK_STREAM)[0]
        self._socket, self._pid = socket(family, kind), os.getpid()
        _connect(self._socket, address)
        return self._socket

    def _exchange(self, request: bytes) -> bytes:
        stays_open = False
        try:
            connection = self._open()
            connection.sendall(request)
            with connection.makefile("rb") as reply:
                lines = iter(lambda: reply.readline().strip().lower(), b"")
                headers = dict(line.partition(b": ")[::2] for line in lines)
                content = reply.read(int(headers.get(b"content-length", 0)))
            stays_open = headers.get(b"connection") == b"keep-alive"
            return content
        finally:
            # Also after a timeout's signal, which would leave this reply to be read as the next one's.
            if not stays_open:
                self.close()


def ask(proxy_url: str, method: str, path: str, body: dict[str, Any] | None = None) -> Any:
    """One request on a connection of its own, which any thread may make."""
    with closing(Connection(proxy_url)) as connection:
        return connection.ask(method, path, body)


class DeferredRuns:
    """Runs that the proxy starts at their first request, one at a time. ../../deferred-runs.ts has the other side."""

    def __init__(self, folder: str, credentials: str) -> None:
        self._credentials = credentials
        self._file = os.path.join(folder, credentials)
        self._count = 0

    def defer(self, request: dict[str, Any]) -> str:
        self._count += 1
        run = f"{self._credentials}.{os.getpid()}.{self._count}"
        with RealFiles.open(f"{self._file}.draft", "w", encoding="utf-8") as draft:
            draft.write(json.dumps({**request, "run": run}))
        RealFiles.replace(f"{self._file}.draft", self._file)
        return run

    def is_waiting(self) -> bool:
        return RealFiles.access(self._file, os.F_OK)

    def withdraw(self) -> bool:
        """Whether there was one that had not started, and now never will."""
        try:
            RealFiles.remove(self._file)
        except FileNotFoundError:
            return False
        return True


def switch_url(new_url: str) -> None:
    """Gives this process, and those that it starts, other credentials. Clients that exist keep the old ones."""
    old_url = os.environ["ERDO_PROXY_URL"]
    os.environ.update({name: new_url for name, value in os.environ.items() if value == old_url})


def wire_options(options: dict[str, Any]) -> dict[str, Any]:
    """A test's options as the control API spells them: `max_requests` is `maxRequests`."""

    def camel(name: str) -> str:
        first, *rest = name.split("_")
        return first + "".join(word.title() for word in rest)

    def plain(value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    return {camel(name): plain(value) for name, value in options.items()}
