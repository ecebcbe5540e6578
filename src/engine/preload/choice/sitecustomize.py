"""Makes each tree run its own modules, and never from the bytecode cache.

It is first on PYTHONPATH, so it also holds for an interpreter that a test starts.
"""

from __future__ import annotations

import importlib.machinery
import os
import sys
import types

PROJECT = os.environ.get("SAMEGRIND_PYTHON_PROJECT", "")
# In the tree of a base commit, the checkout; otherwise the same as PROJECT.
CHECKOUT = "/" + os.environ.get("SAMEGRIND_PYTHON_CHECKOUT", "").lstrip("/")
cached_code = importlib.machinery.SourceFileLoader.get_code


def is_in(folder: str, path: str) -> bool:
    # An installation of Python may lie in the project.
    return (path + "/").startswith(folder + "/") and "/lib/python3" not in path


def get_code(self: importlib.machinery.SourceFileLoader, name: str) -> types.CodeType | None:
    if is_in(PROJECT, self.path):
        return self.source_to_code(self.get_data(self.path), self.path)
    if is_in(CHECKOUT, self.path):
        raise RuntimeError(f"the base commit would import {self.path}; uninstall the project")
    return cached_code(self, name)


def prefer_project() -> None:
    """Its sources come after the standard library, and before any installed copy of them."""
    sys.path[:] = [PROJECT + path[len(CHECKOUT) :] if is_in(CHECKOUT, path) else path for path in sys.path]
    first_installed = next((i for i, path in enumerate(sys.path) if path.endswith("-packages")), len(sys.path))
    roots = [f"{PROJECT}/{name}" for name in ("src", "python", "lib")]
    sys.path[first_installed:first_installed] = [PROJECT] + [
        root for root in roots if os.path.isdir(root) and not os.path.exists(root + "/__init__.py")
    ]


def run_hidden_module() -> None:
    """The installation may have a module of this name too."""
    here = os.path.normpath(os.path.dirname(__file__))
    spec = importlib.machinery.PathFinder.find_spec(__name__, [path for path in sys.path if os.path.normpath(path) != here])
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(types.ModuleType(__name__))


run_hidden_module()
if PROJECT:
    prefer_project()
    setattr(importlib.machinery.SourceFileLoader, "get_code", get_code)
