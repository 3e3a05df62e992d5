"""A user's class, in the form that bridge.c calls."""

from __future__ import annotations

import gc
import importlib.util
import numbers
import os
import platform
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from . import header, imports, views

REPORTED_BYTES = ("weights_bytes", "scratch_bytes", "workspace_bytes")
REPORTED_TEXTS = ("kernel", "warning")


def _bits_of(names: str | Iterable[str], known: dict[str, int], kind: str) -> int:
    chosen = set(names.replace(",", " ").split() if isinstance(names, str) else names)
    for name in sorted(chosen - known.keys()):
        raise ValueError(f"no {kind} is called {name!r}; there are {', '.join(known)}")
    return sum(known[name] for name in chosen)


def _number_of(kind: type, name: str) -> float:
    value = getattr(kind, name, 0)
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, and is {value!r}")
    return float(value)


def _import(path: Path) -> Any:
    imports.prefer_neighbours(path)
    spec = importlib.util.spec_from_file_location("rnnbench_plugin", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Context:
    def __init__(self, instance: Any) -> None:
        self.instance = instance
        self.problem = SimpleNamespace()

    def method(self, name: str) -> Any:
        return getattr(self.instance, name, None)

    def plan(self, problem_address: int, reason_address: int) -> bool:
        """Whether it was declined."""
        self.problem = views.view_problem(problem_address)
        reason = self.instance.plan(self.problem) if self.method("plan") else None
        if not isinstance(reason, (str, type(None))):
            raise TypeError("plan returns None, or as a string its reason to decline")
        if reason:
            header.set_text(header.Reason.from_address(reason_address), "text", reason)
        return bool(reason)

    def view(self, call_address: int) -> SimpleNamespace:
        return views.view_call(call_address, self.problem)

    def report(self, address: int) -> None:
        report = header.Report.from_address(address)
        for name, value in self.instance.report().items():
            if name in REPORTED_BYTES:
                setattr(report, name, int(value))
            elif name in REPORTED_TEXTS:
                header.set_text(report, name, str(value))
            else:
                raise KeyError(f"{name}: report has {', '.join(REPORTED_BYTES + REPORTED_TEXTS)}")

    def close(self) -> None:
        if self.method("close"):
            self.instance.close()
        # What it held must be gone when memory is counted, even if it lies in a cycle.
        self.instance = None
        gc.collect()


class LoadedPlugin:
    def __init__(self, path: Path) -> None:
        self.kind: Any = getattr(_import(path), "Plugin", None)
        if not isinstance(self.kind, type):
            raise TypeError("it defines no class Plugin")
        if not hasattr(self.kind, "features"):
            raise TypeError('its class Plugin names no features, such as features = "lstm"')
        self.features = _bits_of(getattr(self.kind, "features", ""), header.FEATURES, "feature")
        self.conventions = _bits_of(
            getattr(self.kind, "conventions", ""), header.CONVENTIONS, "convention"
        )
        self.activation_error = _number_of(self.kind, "activation_error")
        self.cell_limit = _number_of(self.kind, "cell_limit")
        own_version = f"{getattr(self.kind, 'version', '')}, Python {platform.python_version()}"
        self.version = own_version.removeprefix(", ")
        self.paths = getattr(self.kind, "paths", ())
        if not isinstance(self.paths, (list, tuple)) or {*map(type, self.paths)} - {str}:
            raise TypeError('its paths must be a list of strings, such as ["avx2", "generic"]')

    def has(self, hook: str) -> bool:
        return callable(getattr(self.kind, hook, None))

    def open(self, threads: int, path: str | None) -> Context:
        instance = self.kind()
        if path is not None:
            instance.path = path
        if self.has("open"):
            instance.open(threads)
        return Context(instance)

    def collect_garbage(self) -> int:
        """So that it does not count as the plugin's memory. The cache keeps thousands of names."""
        getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
        return gc.collect()

    def fork(self) -> int:
        # Python warns of other threads, but the worker has counted them.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            return os.fork()
