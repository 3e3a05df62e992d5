"""Sees to it that a plugin's imports get the user's own code, and tells the harness of each."""

from __future__ import annotations

import ctypes
import importlib.util
import os
import runpy
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader, SourcelessFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any
from zipimport import zipimporter

_worker = ctypes.CDLL(None)
_HOST = Path(__file__).parents[1]
_STANDARD_LIBRARY = Path(os.__file__).parent
_cached_code = SourceFileLoader.get_code


def _report(path: str) -> None:
    if not Path(path).is_relative_to(_HOST):
        _worker.rb_report_code_file(os.fsencode(path))


def _is_installed(path: Path) -> bool:
    return path.is_relative_to(_STANDARD_LIBRARY) or any(
        part in ("site-packages", "dist-packages") for part in path.parts
    )


def _current_code(loader: SourceFileLoader, name: str) -> CodeType | None:
    """A .pyc goes by its source's size and second, so it can outlast an edit. Only installed
    packages keep theirs: compiling a framework would take longer than most runs."""
    if _is_installed(Path(loader.path)):
        return _cached_code(loader, name)
    return loader.source_to_code(loader.get_data(loader.path), loader.path)


def _reporting(load: Callable[..., Any], path_of: Callable[[Any], str]) -> Callable[..., Any]:
    def load_and_report(first: Any, *others: Any, **named: Any) -> Any:
        _report(path_of(first))
        return load(first, *others, **named)

    return load_and_report


def report_modules() -> None:
    """From now on, and those so far. An audit hook would slow down the calls that are timed."""
    _worker.rb_begin_reporting_code()
    _report(os.path.realpath("/proc/self/exe"))
    for module in list(sys.modules.values()):
        if getattr(module, "__file__", None):
            _report(str(module.__file__))
    loaders: list[tuple[Any, str, Callable[..., Any], Callable[[Any], str]]] = [
        (SourceFileLoader, "get_code", _current_code, lambda loader: loader.path),
        (SourcelessFileLoader, "get_code", SourcelessFileLoader.get_code, lambda own: own.path),
        (zipimporter, "get_code", zipimporter.get_code, lambda own: own.archive),
        (runpy, "run_path", runpy.run_path, os.fspath),
    ]
    for owner, name, load, path_of in loaders:
        setattr(owner, name, _reporting(load, path_of))


class _OwnTreeFinder:
    """Takes from a revision's tree what the other finders find in the user's checkout, as that of
    an editable install does."""

    def __init__(self, checkout: Path, tree: Path) -> None:
        self.checkout, self.tree = checkout, tree

    def counterpart(self, path: str) -> str | None:
        real = Path(path).resolve()
        if not real.is_relative_to(self.checkout):
            return None
        own = self.tree / real.relative_to(self.checkout)
        return str(own) if own.exists() else None

    def own_first(self, folders: Sequence[str]) -> list[str]:
        """What only the checkout has is still found, and the harness then gives no verdict."""
        return [entry for folder in folders for entry in (self.counterpart(folder), folder)
                if entry is not None]  # fmt: skip

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        # Any that stand before this one have been asked already.
        finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        folders = self.own_first(path) if path is not None else None
        found = (f.find_spec(name, folders, target) for f in finders if hasattr(f, "find_spec"))
        spec = next(filter(None, found), None)
        own = self.counterpart(spec.origin) if spec and spec.has_location and spec.origin else None
        return importlib.util.spec_from_file_location(name, own) if own else spec


def prefer_own_tree() -> None:
    """For a plugin that was built aside; see host/search_paths.c."""
    if "RNNBENCH_TREE" not in os.environ:
        return
    finder = _OwnTreeFinder(
        Path(os.environ.pop("RNNBENCH_CHECKOUT")), Path(os.environ.pop("RNNBENCH_TREE"))
    )
    sys.path[:] = finder.own_first(sys.path)
    sys.meta_path.insert(0, finder)


class _FixedFinder:
    def __init__(self, spec: ModuleSpec) -> None:
        self.spec = spec

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return self.spec if name == self.spec.name else None


def prefer_neighbours(plugin: Path) -> None:
    """What lies beside the plugin comes before any installed copy, but not before the standard
    library. Nor does the plugin hide what it is named after: mylib.py may be that of mylib."""
    # A shipped plugin's neighbours have the names of the frameworks that they import.
    if plugin.is_relative_to(_HOST.parents[2] / "lib/rnnbench"):
        return
    beside = PathFinder.find_spec(plugin.stem, [str(plugin.parent)])
    if plugin.stem.isidentifier() and beside is not None and beside.origin == str(plugin):
        namesake = importlib.util.find_spec(plugin.stem)
        if namesake is not None:
            sys.meta_path.insert(0, _FixedFinder(namesake))
    sys.path[:0] = [str(_STANDARD_LIBRARY), str(plugin.parent)]
