"""Python imports this at start-up, because erdo-proxy puts its folder on PYTHONPATH."""

from __future__ import annotations

import os
import sys
from importlib.machinery import PathFinder

import erdo_proxy_clients


def _run_next() -> None:
    """Runs the sitecustomize that this one hides: the user's own, or the distribution's."""
    here = os.path.dirname(os.path.realpath(__file__))
    folders = [os.path.realpath(folder) for folder in sys.path]
    later = folders[folders.index(here) + 1 :] if here in folders else []
    spec = PathFinder.find_spec("sitecustomize", [folder for folder in later if folder != here])
    if spec is None or spec.loader is None:
        return
    from importlib.util import module_from_spec

    module = module_from_spec(spec)
    sys.modules["sitecustomize"] = module
    spec.loader.exec_module(module)


erdo_proxy_clients.install()
_run_next()
