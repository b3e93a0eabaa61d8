"""Points the Python clients that ignore proxy or CA variables at erdo-proxy.

A library is patched when it is imported, never imported for the purpose, and a patch acts only while
ERDO_PROXY_URL is set.
"""

from __future__ import annotations

import os
import sys

import erdo_proxy_children

# Every Python process imports this module, and `typing` is slow to import.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


def _proxy_url() -> str | None:
    return os.environ.get("ERDO_PROXY_URL") or None


def _adjust_arguments(owner: Any, adjust: Callable[[dict[str, Any]], None]) -> None:
    """Lets `adjust` change the keyword arguments that `owner` is constructed with."""
    from functools import wraps

    original = owner.__init__

    @wraps(original)
    def init(self: object, *args: Any, **kwargs: Any) -> None:
        if _proxy_url():
            adjust(kwargs)
        original(self, *args, **kwargs)

    owner.__init__ = init


def _patch_aiohttp(aiohttp: Any) -> None:
    """aiohttp reads the proxy variables only with trust_env, and for a WebSocket only ws_proxy and wss_proxy."""
    _adjust_arguments(aiohttp.ClientSession, lambda kwargs: kwargs.update(trust_env=True))
    original = aiohttp.helpers.proxies_from_env

    def proxies_from_env() -> dict[str, Any]:
        proxies: dict[str, Any] = original()
        for http, websocket in (("http", "ws"), ("https", "wss")):
            if _proxy_url() and http in proxies:
                proxies[websocket] = proxies[http]
        return proxies

    aiohttp.helpers.proxies_from_env = proxies_from_env


def _patch_httpx(httpx: Any) -> None:
    """httpx goes direct when it is given a transport, or trust_env=False."""

    def use_proxy(kwargs: dict[str, Any]) -> None:
        # In a transport, this only decides whether SSL_CERT_FILE is read.
        if "trust_env" in kwargs:
            kwargs["trust_env"] = True
        # A transport has one proxy for all hosts, so it could not honour a list of exceptions.
        exceptions = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        if not (kwargs.get("proxy") or kwargs.get("uds") or exceptions):
            kwargs["proxy"] = httpx.Proxy(_proxy_url())

    _adjust_arguments(httpx.HTTPTransport, use_proxy)
    _adjust_arguments(httpx.AsyncHTTPTransport, use_proxy)


def _patch_certifi(certifi: Any) -> None:
    """A context made from certifi.where() ignores SSL_CERT_FILE."""
    original = certifi.where
    certifi.where = lambda: (_proxy_url() and os.environ.get("SSL_CERT_FILE")) or original()


def _patch_ssl(ssl: Any) -> None:
    import erdo_proxy_roots

    erdo_proxy_roots.patch(ssl)


def _patch_urllib3(urllib3: Any) -> None:
    """Behind a proxy urllib3 turns Nagle's algorithm on, so each body waits 40 ms for the ACK of its headers."""
    usual = urllib3.connection.HTTPConnection.default_socket_options
    _adjust_arguments(urllib3.HTTPConnectionPool, lambda kwargs: kwargs.setdefault("socket_options", usual))


_PATCHES: dict[str, Callable[[Any], None]] = {
    "aiohttp": _patch_aiohttp,
    "certifi": _patch_certifi,
    "httpx": _patch_httpx,
    "httpx2": _patch_httpx,
    "os": erdo_proxy_children.patch_os,
    "ssl": _patch_ssl,
    "subprocess": erdo_proxy_children.patch_subprocess,
    "urllib3": _patch_urllib3,
    "uvloop": erdo_proxy_children.patch_uvloop,
}


def _patch(name: str, module: ModuleType) -> None:
    try:
        _PATCHES[name](module)
    except AttributeError as error:
        print(f"erdo-proxy: this {name} may bypass the proxy: {error}", file=sys.stderr)


class _PatchingLoader:
    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        _patch(self._spec.name, module)


class _PatchingFinder:
    def __init__(self) -> None:
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _PATCHES or name in self._finding:
            return None
        from importlib.util import find_spec

        self._finding.add(name)
        try:
            spec: Any = find_spec(name)
        finally:
            self._finding.discard(name)
        if spec is not None and spec.loader is not None:
            spec.loader = _PatchingLoader(spec)
        found: ModuleSpec | None = spec
        return found


def install() -> None:
    """Patches the libraries that are loaded and watches for the rest. A second call does nothing."""
    if any(isinstance(finder, _PatchingFinder) for finder in sys.meta_path):
        return
    sys.meta_path.insert(0, _PatchingFinder())
    for name in _PATCHES:
        if name in sys.modules:
            _patch(name, sys.modules[name])
