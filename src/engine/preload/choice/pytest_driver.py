"""Runs pytest for samegrind, in the place of `python -m pytest`.

Its first argument is what to do, and the rest are pytest's:

  list         prints the name of each test
  time=MS      prints how many microseconds each test takes, up to that limit
  run          under the profiler: collects all tests, and runs the one that python.c names

A count must not follow what the interpreter has done before. So imports are not counted, and the
collector of cycles only runs if a test asks. sitecustomize.py says where modules come from.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import gc
import importlib
import inspect
import json
import os
import pathlib
import shutil
import signal
import sys
import tempfile
import time
from typing import Any, Callable, Generator, Iterator, NoReturn, TypeVar

import pytest

MODE, *ARGUMENTS = sys.argv[1:]
PROJECT = os.environ["SAMEGRIND_PYTHON_PROJECT"]

Function = Callable[..., Any]
Hook = TypeVar("Hook", bound=Function)
# Older versions of pluggy have no types.
hook: Callable[..., Callable[[Hook], Hook]] = pytest.hookimpl


def name_of(item: pytest.Item) -> str:
    """The same in every clone, even if a parameter is a path."""
    return item.nodeid.replace(PROJECT + "/", "")


def refuse_installed_copy() -> None:
    """After `pip install .` the tests may import a copy, which no commit changes."""
    loaded = {getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())}
    checkout = pathlib.Path("/" + os.environ["SAMEGRIND_PYTHON_CHECKOUT"].lstrip("/"))
    for folder in sys.path:
        for origin in pathlib.Path(folder).glob("*.dist-info/direct_url.json"):
            facts = json.loads(origin.read_text())
            if facts.get("url") != checkout.as_uri() or facts.get("dir_info", {}).get("editable"):
                continue
            for line in origin.with_name("RECORD").read_text().splitlines():
                path = os.path.join(folder, line.partition(",")[0])
                if path in loaded:
                    print(f"The tests import {path}, a copy of the project. Install it with `pip install -e`.")
                    leave(1)


def leave(status: int) -> NoReturn:
    """The ending of pytest and of the interpreter would cost more than most tests."""
    for stream in sys.stdout, sys.stderr:
        stream.flush()
    os._exit(status)


class Marks:
    """Calls functions through those of engine/preload/cases/marks.h."""

    def __init__(self) -> None:
        self.library = ctypes.PyDLL(None)
        self.library.samegrind_await_test.restype = ctypes.c_char_p
        self.library.samegrind_prepare_names(os.fsencode(PROJECT))
        self.call = ctypes.cast(self.library.PyObject_Call, ctypes.c_void_p)
        for name in "samegrind_case", "samegrind_benchmark", "samegrind_pause":
            mark = getattr(self.library, name)
            mark.argtypes = [ctypes.c_void_p] + 3 * [ctypes.py_object]
            mark.restype = ctypes.py_object

    def around(self, name: str, function: Function) -> Function:
        mark = getattr(self.library, name)

        def marked(*arguments: Any, **keywords: Any) -> Any:
            return mark(self.call, function, arguments, keywords)

        return marked

    @contextlib.contextmanager
    def counting(self) -> Iterator[None]:
        bootstrap = getattr(importlib, "_bootstrap")
        load = bootstrap._find_and_load
        bootstrap._find_and_load = self.around("samegrind_pause", load)
        # Which names share an entry of this cache follows their addresses.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        self.library.samegrind_name_functions(1)
        try:
            yield
        finally:
            self.library.samegrind_name_functions(0)
            bootstrap._find_and_load = load

    def mark_benchmark(self, fixture: type) -> None:
        """With benchmarks disabled, the fixture calls its function once."""

        def marking(method: Function) -> Function:
            def call(fixture: Any, target: Function, /, *arguments: Any, **keywords: Any) -> Any:
                return method(fixture, self.around("samegrind_benchmark", target), *arguments, **keywords)

            return call

        for name in "__call__", "pedantic":
            setattr(fixture, name, marking(getattr(fixture, name)))


class Driver:
    """A plug-in that takes the place of pytest's loop over its tests."""

    def __init__(self) -> None:
        self.marks = Marks() if MODE == "run" else None
        self.reports: list[pytest.TestReport] = []
        self.only_benchmarks = False

    @hook(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> None:
        # pytest-benchmark would have these overrule --benchmark-disable.
        self.only_benchmarks = getattr(config.option, "benchmark_only", False)
        config.option.benchmark_only = config.option.benchmark_enable = False

    @hook(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config, args: list[str]) -> Generator[None, Any, None]:
        known = vars(early_config.known_args_namespace)
        for key, option in ("no_cov", "--no-cov"), ("numprocesses", "-n0"), ("benchmark_disable", "--benchmark-disable"):
            args += [option] if key in known else []
        known["cov_source"] = []
        yield

    @hook(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, Any, None]:
        if self.marks is None:
            yield
            return
        fixture = type(getattr(item, "funcargs", {}).get("benchmark"))
        if fixture.__name__ == "BenchmarkFixture":
            self.marks.mark_benchmark(fixture)
        if isinstance(item, pytest.Function) and not inspect.iscoroutinefunction(item.obj):
            item.obj = functools.wraps(item.obj)(self.marks.around("samegrind_case", item.obj))
        else:
            item.runtest = self.marks.around("samegrind_case", item.runtest)
        with self.marks.counting():
            yield

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.reports.append(report)

    def run(self, item: pytest.Item) -> NoReturn:
        # Otherwise the number in the name of `tmp_path` goes up with each run.
        folder = os.environ["PYTEST_DEBUG_TEMPROOT"] = tempfile.mkdtemp()
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
        shutil.rmtree(folder, ignore_errors=True)
        failures = [report.longreprtext for report in self.reports if report.failed]
        # The report of a subtest has a class of its own.
        if any(report.skipped and type(report) is pytest.TestReport for report in self.reports):
            print("\nsamegrind: skipped")
        print(*failures, sep="\n")
        if self.marks is not None:
            self.marks.library.samegrind_name_functions(0)
        leave(1 if failures else 0)

    def time(self, item: pytest.Item) -> None:
        start = time.monotonic()
        if (child := os.fork()) == 0:
            signal.setitimer(signal.ITIMER_REAL, int(MODE.partition("=")[2]) / 1000)
            self.run(item)
        os.waitpid(child, 0)
        print(f"\nsamegrind-time: {round(1e6 * (time.monotonic() - start))} {name_of(item)}", flush=True)

    @hook(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.testsfailed:
            # pytest itself says which files it could not collect.
            return None
        if self.only_benchmarks:
            session.items[:] = [item for item in session.items if "benchmark" in getattr(item, "fixturenames", ())]
        if self.marks is None:
            refuse_installed_copy()
            for item in session.items:
                print(f"\nsamegrind-case: {name_of(item)}") if MODE == "list" else self.time(item)
            leave(0)
        items = {name_of(item): item for item in session.items}
        gc.collect()
        gc.freeze()
        gc.disable()
        sys.stdout.flush()
        name = os.fsdecode(self.marks.library.samegrind_await_test()).partition(":")[2]
        if name not in items:
            print(f"pytest has not collected {name} this time")
            leave(1)
        self.marks.library.samegrind_settle_heap()
        self.run(items[name])


sys.path[0] = os.getcwd()
# pytest would keep its rewritten assertions in the cache, and capture output in files that forks share.
sys.exit(pytest.main([*ARGUMENTS, "-q", "--assert=plain", "--capture=no", "--color=no", "--tb=short"], [Driver()]))
