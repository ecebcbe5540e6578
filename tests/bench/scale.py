"""The runner alone, with every check on: a stand-in profiler replays the standard matrix."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from measure import SAMEGRIND, Usage, judge, measure, show

REPEATS = 5
SHARDS = 256


def write_suite(path: Path, standard: dict, programs: dict, **more: object) -> None:
    suite = {"repeats": REPEATS, "settings": standard["settings"], "programs": programs}
    path.write_text(yaml.safe_dump({**suite, "vars": {"build": str(BUILD)}, **more}, sort_keys=False))


def replayed_suite(standard: dict, runs: int) -> str:
    """Copies of the standard programs, each with its golden file."""
    copies = runs // (REPEATS * len(standard["settings"]) * len(standard["programs"]))
    golden = Path(f"golden-{runs}")
    golden.mkdir()
    programs = {}
    for copy in range(copies):
        for name, program in standard["programs"].items():
            programs[f"{name}.{copy}"] = json.loads(json.dumps(program))
            shutil.copy(ROOT / f"golden/{name}.golden", golden / f"{name}.{copy}.golden")
    write_suite(Path(f"{runs}.yaml"), standard, programs, profiler="./replay", golden_dir=str(golden))
    return f"{runs}.yaml"


def timed(*arguments: str) -> Usage:
    # The last command's files are not to be written back on this one's time.
    os.sync()
    return measure([BINARY, *arguments])


def megabytes(folder: str) -> float:
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 2**20


def main() -> bool:
    standard = yaml.safe_load((ROOT / "configs/matrix.yaml").read_text())
    subprocess.run(["gcc", "-O2", "-static", ROOT / "tests/bench/replay.c", "-o", "replay"], check=True)
    write_suite(Path("real.yaml"), standard, standard["programs"])
    real = timed("run", "real.yaml", "-j2", "--out", "recorded")
    real_runs = len(json.loads(Path("recorded/report.json").read_text())["runs"])

    small, large = (replayed_suite(standard, runs) for runs in (1_000, 10_000))
    usage = {
        f"{real_runs} runs of real Valgrind": real,
        "1,000 runs": timed("run", small, "-j2", "--out", "small"),
        "10,000 runs": timed("run", large, "-j2", "--out", "large"),
        "the same, --compress": timed("run", large, "-j2", "--compress", "--out", "compressed"),
        "the same, --keep none": timed("run", large, "-j2", "--keep", "none", "--out", "none"),
    }
    # With probes, the shards would take longer than all the rest, and `merge` does nothing with them.
    quick = [large, "-j2", "--check", "setting=off"]
    shards = [f"shards/{index}" for index in range(1, SHARDS + 1)]
    for index, folder in enumerate(shards, 1):
        measure([BINARY, "run", *quick, "--shard", f"{index}/{SHARDS}", "--out", folder])
    usage[f"merging {SHARDS} shards"] = merging = timed("merge", *shards, "-j2", "--out", "merged")
    measure([BINARY, "run", *quick, "--keep", "all", "--out", "whole"])
    show("Two at a time", usage)
    print("  On disk: " + ", ".join(f"{name} {megabytes(name):.0f} MB" for name in ("large", "compressed", "none")))

    few, many = usage["1,000 runs"], usage["10,000 runs"]
    rate = 10_000 / many.clock
    print(f"  That would feed {rate * real.cpu / real_runs:.0f} cores of real Valgrind.")
    same = Path("merged/report.json").read_bytes() == Path("whole/report.json").read_bytes()
    return all(
        [
            judge("time for ten times the runs", many.clock / few.clock, 12, at_most=True),
            judge("runs a second", rate, 200, at_most=False),
            judge("peak MB", max(used.megabytes for used in usage.values()), 500, at_most=True),
            judge("seconds to merge", merging.clock, 10, at_most=True),
            judge("merged reports that equal the whole run's", same, 1, at_most=False),
        ]
    )


ROOT = Path.cwd()
BINARY = str(ROOT / SAMEGRIND)
BUILD = ROOT / "build"
with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
    os.chdir(scratch)
    sys.exit(0 if main() else 1)
