"""Counts the distinct totals of programs with threads, with and without `pin: [thread-schedule]`.

Exits with 1 if a pinned program has more than one, or the pin's median cost is over 1.25 times the plain run's.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import SAMEGRIND, judge

PINNED_RUNS = 100
PLAIN_RUNS = 10
SOURCES = Path("tests/bench/threads").resolve()
NEWER = Path("build/valgrind-3.27").resolve()
PROGRAMS = {
    "pigz": ["pigz", "-1", "-p4", "-b32", "-c", "text"],
    "zstd": ["zstd", "-1", "-T4", "-B524288", "-c", "long"],
    "xz": ["xz", "-0", "-T4", "--block-size=16384", "-c", "short"],
    # It only starts threads for so many lines.
    "sort": ["sort", "--parallel=4", "-S50M", "lines"],
    "openmp": ["./openmp"],
    "python": ["/usr/bin/python3", "-S", "-B", str(SOURCES / "workers.py")],
    "rust": ["./pool"],
    "go": ["./goroutines"],
    "pipeline": ["sh", "-c", "cat text | tr 1 2 | cksum"],
}


def prepare(folder: Path) -> None:
    text = "".join(f"{n * n % 99991}\n" for n in range(30000))
    for name, content in {"short": text[:60000], "text": text, "long": text * 9, "lines": "\n" * 132000}.items():
        (folder / name).write_text(content)
    for build in (
        ["gcc", "-O1", "-g", "-fopenmp", SOURCES / "openmp.c", "-o", "openmp"],
        ["rustc", "-O", SOURCES / "pool.rs"],
        ["go", "build", SOURCES / "goroutines.go"],
    ):
        subprocess.run(build, cwd=folder, check=True)
    if not NEWER.is_dir():
        subprocess.run(["micromamba", "create", "-qy", "-p", NEWER, "-c", "conda-forge", "valgrind=3.27"], check=True)


@contextmanager
def every_core_busy() -> Iterator[None]:
    spinners = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(os.cpu_count() or 1)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def profile(folder: Path, name: str, valgrind: str, pins: list[str], runs: int) -> tuple[set[int], float]:
    """The totals, and the CPU seconds that a run took."""
    program = {"command": PROGRAMS[name], "pin": pins}
    suite = {"settings": {"baseline": {}}, "repeats": runs, "keep": "none", "programs": {name: program}}
    # Without a golden_dir, plain runs would be followed by pinned ones for their totals, and seem to cost more.
    suite |= {"golden_dir": "golden", "checks": {"profiler": "off", "golden": "off"}}
    (folder / "suite.json").write_text(json.dumps(suite))
    command = [SAMEGRIND, "run", folder / "suite.json", "--valgrind", valgrind, "--out", folder / "out", "--format=json"]
    before = sum(os.times()[2:4])
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    assert name == "pipeline" or all(run.get("threaded") for run in report["runs"]), f"{name} has no threads"
    return {run["instructions"] for run in report["runs"]}, (sum(os.times()[2:4]) - before) / runs


def main() -> bool:
    met = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        prepare(folder)
        for valgrind in ("valgrind", str(NEWER / "bin/valgrind")):
            print(f"\n{subprocess.check_output([valgrind, '--version'], text=True).strip():16}", end="")
            print(f"{f'totals in {PLAIN_RUNS}':>14}{f'pinned, in {PINNED_RUNS}':>16}{'CPU, pinned over plain':>24}")
            counts, ratios = [], []
            for name in PROGRAMS:
                pins = ["thread-schedule"]
                plain, plain_cost = profile(folder, name, valgrind, [], PLAIN_RUNS // 2)
                pinned, _ = profile(folder, name, valgrind, pins, (PINNED_RUNS - PLAIN_RUNS) // 2)
                more, pinned_cost = profile(folder, name, valgrind, pins, PLAIN_RUNS // 2)
                with every_core_busy():
                    plain |= profile(folder, name, valgrind, [], PLAIN_RUNS // 2)[0]
                    pinned |= more | profile(folder, name, valgrind, pins, PINNED_RUNS // 2)[0]
                counts.append(len(pinned))
                ratios.append(pinned_cost / plain_cost)
                print(f"{name:16}{len(plain):14}{len(pinned):16}{ratios[-1]:24.2f}")
            met += [judge("the most totals of a pinned program", max(counts), 1, True)]
            met += [judge("the pin's median cost", round(statistics.median(ratios), 2), 1.25, True)]
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
