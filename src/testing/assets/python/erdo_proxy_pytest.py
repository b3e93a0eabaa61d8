"""Gives each pytest test its own cassette. `erdo-proxy run --per-test` names this module in PYTEST_PLUGINS."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pytest
from erdo_proxy_control import CURRENT_RUN, Connection, DeferredRuns, ProxyError, RealFiles, switch_url, wire_options
from erdo_proxy_vcr import FormerFiles, add_flag, stand_in

Wrapper = Generator[None, Any, None]

#: For a cassette that other tests or workers use too, where no one run can tell what is unused.
SHARED = {"exclusive": False, "prune": False}
MISS = "No recording to replay"
#: How the one line for a miss begins, where an earlier one had the same cause.
REPEAT = f"{MISS}, as in an earlier miss"
MARKER = "erdo_proxy(mode=, mocks=, cassette=, ...): how erdo-proxy treats this test's requests"


def _problems(report: dict[str, Any]) -> list[str]:
    misses = [miss.get("brief", miss["message"]) for run in report["runs"] for miss in run["misses"]]
    return [*misses, *(error for run in report["runs"] for error in run["errors"])]


def _options_of(item: Any) -> dict[str, Any]:
    """The nearest marker wins, option by option."""
    options: dict[str, Any] = {}
    for marker in reversed(list(item.iter_markers("erdo_proxy"))):
        if marker.args:
            raise ProxyError("erdo-proxy: the marker takes keywords, as in erdo_proxy(cassette='name').")
        options.update(wire_options(marker.kwargs))
    options.update(getattr(getattr(item, "function", None), "erdo_proxy_options", {}))
    options.pop("timeout", None)
    if isinstance(options.get("mocks"), str):
        file = Path(item.path).parent / options["mocks"]
        try:
            data = file.read_bytes()
            text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8")
        except (OSError, UnicodeError) as error:
            raise ProxyError(f"erdo-proxy: cannot read the mocks in {file}: {error}") from None
        options.update(mocks=text, mocksFile=str(file))
    return options


def _leaves_tests_out(config: Any) -> bool:
    flags = ("keyword", "markexpr", "deselect", "lf", "stepwise", "collectonly", "setuponly", "setupplan")
    named = any("::" in arg or arg.endswith(".py") for arg in config.args)
    return named or any(config.getoption(flag, None) for flag in flags)


class PerTest:
    """Moves this process's credentials from one run to the next, so that pooled clients follow."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self.plan = plan
        self.proxy = Connection(os.environ["ERDO_PROXY_URL"])
        # Done on import, before any conftest can make a client: xdist's workers inherit the same credentials.
        self.url: str = self.proxy.ask("POST", "runs", {**SHARED})["proxyUrl"]
        switch_url(self.url)
        self.credentials = urlsplit(self.url).password or ""
        self.deferred = DeferredRuns(plan["deferred"], self.credentials) if "deferred" in plan else None
        #: Where the cassettes of each test file are, once the proxy has said so.
        self.folders: dict[str, str] = {}
        self.whole = True
        self.passed, self.failed = True, False
        self.run: str | None = None
        self.refusal: str | None = None
        self.problems: list[str] = []
        self.shown: set[str] = set()
        self.selector = ""
        self.status = 1
        self.former_files = FormerFiles()
        self.note("begin")

    def note(self, line: str) -> None:
        with RealFiles.open(self.plan["notes"], "a", encoding="utf-8") as notes:
            notes.write(f"{line}\n")

    def place_of(self, node: Any) -> tuple[str, str]:
        return os.path.relpath(node.path, self.plan["root"]), node.nodeid.partition("::")[2]

    def start(self, file: str, name: str, options: dict[str, Any], formerly: dict[str, Any] | None = None) -> str:
        argv = self.plan["argv"]
        ends = [index for index, word in enumerate(argv) if os.path.basename(word) in ("pytest", "py.test")]
        child = shlex.join([*(argv[: ends[-1] + 1] if ends else ["pytest"]), self.selector])
        commands = {kind: f"{self.plan[kind]} {child}" for kind in ("record", "refresh")}
        test = {"file": file, "name": name, **({"formerly": formerly} if formerly else {})}
        request = {**options, "test": test, "commands": commands, "credentials": self.credentials}
        # With no options to refuse and no recording to leave unused, a test that makes no request needs no run.
        if self.deferred and not options and file in self.folders and not RealFiles.access(self.folders[file], os.F_OK):
            with suppress(OSError):
                return self.deferred.defer(request)
        started = self.proxy.ask("POST", "runs", request)
        if not options:
            self.folders[file] = os.path.join(self.plan["cwd"], os.path.dirname(started["file"]))
        return str(started["run"])

    def end(self, run: str, passed: bool, excused: bool = False) -> None:
        if not passed:
            self.note(f"unfinished {run}")
        self.problems += _problems(self.proxy.ask("DELETE", f"runs/{run}?passed={json.dumps(passed or excused)}"))

    def end_test(self, passed: bool, excused: bool = False) -> None:
        run, self.run = self.run, None
        os.environ.pop(CURRENT_RUN, None)
        if not run or (self.deferred and self.deferred.withdraw()):
            return
        try:
            self.end(run, passed, excused)
        except ProxyError:
            # Another thread's request was starting it, and that has failed.
            if not (self.deferred and self.deferred.withdraw()):
                raise

    def has_started(self) -> bool:
        return self.run is not None and not (self.deferred and self.deferred.is_waiting())

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Wrapper:
        self.shown.clear()
        yield
        self.end_test(False)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: Any) -> Wrapper:
        # Not once per item: a plug-in that reruns a failed test sets it up again.
        self.end_test(False)
        file, name = self.place_of(item)
        self.selector = f"{os.path.relpath(item.path, self.plan['cwd'])}::{name}"
        self.passed, self.failed, self.refusal = True, False, None
        try:
            run = self.start(file, name or item.name, _options_of(item), self.former_files.of(item))
            self.run = os.environ[CURRENT_RUN] = run
        except (ProxyError, TypeError) as error:
            self.refusal = str(error)
        yield

    @pytest.hookimpl(tryfirst=True, specname="pytest_runtest_setup")
    def pytest_runtest_setup_refusal(self) -> None:
        if self.refusal:
            pytest.fail(self.refusal, pytrace=False)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Wrapper:
        """A fixture that outlives a test has its own cassettes. Otherwise it would matter which test came first."""
        if request.scope == "function":
            yield
            return
        file, owner = ("_session", "") if request.scope in ("session", "package") else self.place_of(request.node)
        variant = str(request.param_index) if hasattr(request, "param") else ""
        name = "-".join(filter(None, ["_fixture", owner, fixturedef.argname, variant]))
        teardown: list[str] = []
        # Finalizers run last to first, so these two enclose the fixture's own.
        fixturedef.addfinalizer(lambda: self.end(teardown[0], True) if teardown else None)
        run = self.start(file, name, SHARED)
        outcome = yield
        self.end(run, outcome.excinfo is None)
        fixturedef.addfinalizer(lambda: teardown.append(self.start(file, f"{name}-teardown", SHARED)))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Wrapper:
        report = (yield).get_result()
        self.passed = self.passed and report.passed
        self.failed = self.failed or report.failed
        if report.when == "teardown":
            self.end_test(self.passed, self.plan["excusesSkips"] and not self.failed)
        elif (report.when == "call" or not report.passed) and self.has_started():
            self.problems += _problems(self.proxy.ask("GET", f"runs/{self.run}"))
        else:
            return
        fresh = [text for text in dict.fromkeys(self.problems) if text not in self.shown]
        self.shown.update(fresh)
        self.problems = []
        if not fresh:
            return
        if report.failed and MISS in report.longreprtext and all(text.startswith(REPEAT) for text in fresh):
            # The traceback is the miss's own, and an earlier test has shown one like it.
            report.longrepr = "\n".join(fresh)
        elif report.failed or (report.when == "teardown" and not self.passed):
            report.sections.append(("erdo-proxy", "\n".join(fresh)))
        else:
            self.passed, self.failed = False, True
            report.outcome, report.longrepr = "failed", "\n".join(fresh)
            vars(report).pop("wasxfail", None)

    def pytest_deselected(self) -> None:
        self.whole = False

    def pytest_collectreport(self, report: Any) -> None:
        self.whole = self.whole and report.passed

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        self.status = exitstatus

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self, config: Any) -> None:
        if self.whole and not _leaves_tests_out(config):
            self.note("whole")
        self.end(self.credentials, self.status == 0)
        self.proxy.close()


# A pytest that a test starts belongs to that test.
_plan = None if CURRENT_RUN in os.environ else os.environ.get("ERDO_PROXY_PER_TEST")
_plugin = PerTest(json.loads(_plan)) if _plan else None


def pytest_addoption(parser: Any, pluginmanager: Any) -> None:
    add_flag(parser, pluginmanager)


def pytest_configure(config: Any) -> None:
    config.addinivalue_line("markers", MARKER)
    if _plugin and CURRENT_RUN not in os.environ:
        config.pluginmanager.register(_plugin, "erdo-proxy-per-test")
        config.pluginmanager.register(_plugin.former_files, "erdo-proxy-former-files")
        stand_in(config, _plugin.url)
