"""For tests that run under erdo-proxy, which puts this module on their path."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

from erdo_proxy_control import CURRENT_RUN, ProxyError, ask, wire_options

__all__ = [
    "Request",
    "assert_max_model_calls",
    "assert_tool_called",
    "calls",
    "contains_concepts",
    "options",
    "requests",
]

_Test = TypeVar("_Test", bound=Callable[..., Any])


def options(**chosen: Any) -> Callable[[_Test], _Test]:
    """Sets a test's `mode`, `mocks`, `cassette`, `timeout` and so on, under `agent-test` or pytest."""

    def decorate(test: _Test) -> _Test:
        vars(test)["erdo_proxy_options"] = wire_options(chosen)
        return test

    return decorate


def contains_concepts(value: object, concepts: Iterable[str | Iterable[str]], case_sensitive: bool = False) -> bool:
    """Whether the text has a word or phrase from every group of synonyms."""
    if isinstance(concepts, str):
        raise TypeError("concepts is a list of groups, such as [['refund', 'money back'], 'sorry']")
    cased: Callable[[str], str] = str if case_sensitive else str.lower
    text = cased(str(value))
    groups = ([group] if isinstance(group, str) else group for group in concepts)
    return all(any(cased(word) in text for word in group) for group in groups)


def _of_current_run(route: str) -> Any:
    url = os.environ.get("ERDO_PROXY_URL", "")
    run = os.environ.get(CURRENT_RUN) or urlsplit(url).password
    if not (url and run):
        raise ProxyError('There is no run to look at. Use "erdo-proxy agent-test" or "erdo-proxy run".')
    return ask(url, "GET", f"{route}/{run}")


def calls() -> list[dict[str, Any]]:
    """The current test's requests so far, redacted, as `--report` lists them."""
    return [call for outcome in _of_current_run("runs")["runs"] for call in outcome["calls"]]


class _Headers(Mapping[str, str]):
    """Names are in lower case, and are found in any."""

    def __init__(self, headers: dict[str, str]) -> None:
        self._headers = headers

    def __getitem__(self, name: str) -> str:
        return self._headers[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._headers)

    def __len__(self) -> int:
        return len(self._headers)

    def __repr__(self) -> str:
        return repr(self._headers)


class Request:
    """A request that the test sent, redacted. Its attributes have the names that they have in vcrpy."""

    def __init__(self, sent: dict[str, Any]) -> None:
        self.method: str = sent["method"]
        self.url: str = sent["url"]
        self.uri = self.url
        parts = urlsplit(self.url)
        self.scheme, self.host, self.path = parts.scheme, parts.hostname, parts.path
        self.port = parts.port or (443 if parts.scheme == "https" else 80)
        self.query = sorted(parse_qsl(parts.query))
        self.headers: Mapping[str, str] = _Headers(sent["headers"])
        body = base64.b64decode(sent["base64"]) if "base64" in sent else sent["body"].encode()
        self.body: bytes | None = body or None

    def json(self) -> Any:
        return json.loads(self.body or b"")

    def __repr__(self) -> str:
        return f"<Request ({self.method}) {self.url}>"


def requests() -> list[Request]:
    """The current test's requests so far, with their headers and bodies."""
    return [Request(sent) for sent in _of_current_run("requests")["requests"]]


def _holds(actual: object, expected: object) -> bool:
    """An object may hold more keys than those expected, at any depth. All else must be equal."""
    if isinstance(expected, Mapping):
        return isinstance(actual, dict) and all(
            key in actual and _holds(actual[key], value) for key, value in expected.items()
        )
    if isinstance(expected, (list, tuple)):
        return isinstance(actual, list) and len(actual) == len(expected) and all(map(_holds, actual, expected))
    return actual == expected


def assert_tool_called(name: str, arguments: Mapping[str, object] | None = None) -> None:
    """Fails unless a model asked for this tool or it ran over MCP, with at least these arguments."""
    __tracebackhide__ = True
    requests = calls()
    made = [tool for call in requests for tool in call.get("toolCalls", [])]
    known = made + [call["tool"] for call in requests if "tool" in call]
    if any(tool["name"] == name and (arguments is None or _holds(tool["arguments"], arguments)) for tool in known):
        return
    seen = "".join(f"\n  {tool['name']}({json.dumps(tool['arguments'], ensure_ascii=False)})" for tool in made)
    wanted = "" if arguments is None else json.dumps(dict(arguments), ensure_ascii=False, default=repr)
    raise AssertionError(f"Expected a call of {name}({wanted}). The tool calls were:{seen or ' none'}")


def assert_max_model_calls(limit: int) -> None:
    """Fails if the test has called models more than `limit` times."""
    __tracebackhide__ = True
    count = sum("provider" in call for call in calls())
    if count > limit:
        raise AssertionError(f"Expected at most {limit} model call{'' if limit == 1 else 's'}, but saw {count}.")
