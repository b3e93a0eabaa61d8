"""Imports test files and runs their tests for `erdo-proxy agent-test`, one command at a time.

Commands are lines of JSON. A reply is a line in the tests' own output that starts with the token in argv.
"""

from __future__ import annotations

import faulthandler
import importlib
import importlib.util
import inspect
import json
import os
import sys
import threading
import time
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

import erdo_proxy_fork
from erdo_proxy_control import CURRENT_RUN

Message = dict[str, Any]

#: Threads that wait in a pool and do nothing unless asked.
IDLE_THREADS = ("asyncio_", "ThreadPoolExecutor", "AnyIO")
#: The file whose `run` is on a pool thread's stack while it has a job.
POOL_SOURCE = os.path.join("concurrent", "futures", "thread.py")


def _pool_is_working() -> bool:
    """A job outlives a test that stopped waiting for it. One that has just given its result needs a moment to end."""
    for _ in range(10):
        stacks = [traceback.walk_stack(frame) for frame in sys._current_frames().values()]
        codes = [frame.f_code for stack in stacks for frame, _line in stack]
        if not any(code.co_name == "run" and code.co_filename.endswith(POOL_SOURCE) for code in codes):
            return False
        time.sleep(0.002)
    return True


def _import(file: Path, root: Path) -> ModuleType:
    parts = file.relative_to(root).with_suffix("").parts
    if len(parts) > 1:
        return importlib.import_module(".".join(parts))
    name = parts[0]
    known = sys.modules.get(name)
    if known and getattr(known, "__file__", None) == str(file):
        return known
    spec = importlib.util.spec_from_file_location(f"{name}_tests" if known else name, file)
    if spec is None or spec.loader is None:
        raise ImportError(f"{file} is not a Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[spec.name]
        raise
    return module


def _failure(error: BaseException) -> Message:
    if type(error).__name__ in ("SkipTest", "Skipped"):
        return {"skipped": str(error)}
    # The frames above the user's first one are ours, importlib's or asyncio's.
    frames = error.__traceback__
    library = Path(os.__file__).parent
    ours = (__file__, "<frozen", str(library / "asyncio"), str(library / "importlib"))
    while frames and frames.tb_frame.f_code.co_filename.startswith(ours):
        frames = frames.tb_next
    summary = traceback.format_exception_only(type(error), error)
    return {
        "error": "".join(traceback.format_exception(type(error), error, frames)),
        "summary": next((line for line in summary if not line.startswith(" ")), "").strip(),
    }


class Worker:
    def __init__(self, token: str, root: Path) -> None:
        self.token, self.root = token, root
        self.folder = os.getcwd()
        self.tests: dict[str, dict[str, Callable[[], object]]] = {}
        self.loop: Any = None
        self.commands, self.replies = self.take_streams(0, 1)
        self.descriptors = erdo_proxy_fork.open_descriptors()

    @staticmethod
    def take_streams(source: int, sink: int) -> tuple[BinaryIO, BinaryIO]:
        """Leaves the tests an empty stdin, and one stream for stdout and stderr."""
        streams = os.fdopen(os.dup(source), "rb"), os.fdopen(os.dup(sink), "wb")
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        for descriptor in (1, 2):
            os.dup2(streams[1].fileno(), descriptor)
        return streams

    def load(self, command: Message) -> Message:
        module = _import(Path(command["file"]), self.root)
        tests = {name: test for name, test in vars(module).items() if name.startswith("agent_test_") and callable(test)}
        listed = [{"name": name, "options": getattr(test, "erdo_proxy_options", None)} for name, test in tests.items()]
        self.tests[command["file"]] = tests
        # Options that are not JSON fail here, as this file's error.
        return {"tests": json.loads(json.dumps(listed))}

    def run(self, command: Message) -> Message:
        result = self.tests[command["file"]][command["name"]]()
        if inspect.isgenerator(result) or inspect.isasyncgen(result):
            raise TypeError("a test cannot yield: its body would never run")
        if inspect.isawaitable(result):
            self.complete(result)
        return {}

    def complete(self, test: Awaitable[object]) -> None:
        """All tests share one loop, because a module-level client's connections belong to it."""
        import asyncio

        if self.loop is None or self.loop.is_closed():
            self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)
        try:
            self.loop.run_until_complete(test)
        finally:
            left = asyncio.all_tasks(self.loop)
            for task in left:
                task.cancel()
            if left:
                self.loop.run_until_complete(asyncio.wait(left))

    def fork(self, command: Message) -> Message:
        channel = erdo_proxy_fork.fork(command["address"], command["proxyUrl"])
        if channel is None:
            return {}
        self.commands.close()
        self.replies.close()
        with channel:
            self.commands, self.replies = self.take_streams(channel.fileno(), channel.fileno())
        return {"pid": os.getpid()}

    def answer(self, command: Message) -> Message:
        before, children, streams = set(threading.enumerate()), erdo_proxy_fork.children(), (sys.stdout, sys.stderr)
        os.environ[CURRENT_RUN] = command.get("run", "")
        try:
            reply = {"load": self.load, "run": self.run, "fork": self.fork}[command["do"]](command)
        except BaseException as error:
            reply = _failure(error)
        os.chdir(self.folder)
        if command["do"] == "load":
            reply["forkable"] = erdo_proxy_fork.is_safe(self.descriptors)
        elif command["do"] == "run":
            started = set(threading.enumerate()) - before
            reply["busy"] = (
                any(not thread.name.startswith(IDLE_THREADS) for thread in started)
                or not erdo_proxy_fork.children() <= children
                or _pool_is_working()
                or any(getattr(stream, "closed", False) for stream in streams)
            )
        return reply

    def serve(self) -> None:
        while line := self.commands.readline():
            reply = self.answer(json.loads(line))
            self.replies.write(f"{self.token}{json.dumps(reply)}\n".encode())
            self.replies.flush()


def main() -> None:
    token, root = sys.argv[1:]
    del sys.argv[1:]
    sys.path[:0] = [root, os.getcwd()]
    faulthandler.enable()
    Worker(token, Path(root)).serve()
    # The runner has gone, and a thread that a test left must not keep this process alive.
    os._exit(0)


if __name__ == "__main__":
    main()
