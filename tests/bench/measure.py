"""What the benchmarks share: timing commands beside each other, and judging a figure."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SAMEGRIND = "build/samegrind"
RELEASE = "f025643"
NOTHING = Path(os.devnull)


@dataclass
class Usage:
    cpu: float
    clock: float
    megabytes: float


def released() -> str:
    """The last release, built from this repository's history as a peer."""
    folder = Path("build/bench", RELEASE).resolve()
    if not (folder / "build/samegrind").exists():
        folder.mkdir(parents=True, exist_ok=True)
        sources = subprocess.check_output(["git", "archive", RELEASE])
        subprocess.run(["tar", "-x", "-C", folder], input=sources, check=True)
        for step in (["--preset", "default", "-DSAMEGRIND_TESTS=OFF"], ["--build", "build", "--target", "samegrind"]):
            subprocess.run(["cmake", *step], cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return str(folder / "build/samegrind")


def medians(rounds: list[Usage]) -> Usage:
    return Usage(*map(statistics.median, zip(*(vars(used).values() for used in rounds))))


def measure(command: list[str], stdin: Path = NOTHING, statuses: tuple[int, ...] = (0,)) -> Usage:
    # GNU time starts the child, whose peak memory would otherwise begin at this process's.
    with stdin.open() as source, tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        timed = ["time", "--quiet", "--format=%U %S %M", "--output", usage.name, *command]
        ended = subprocess.run(timed, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        clock = time.perf_counter() - start
        if ended.returncode not in statuses:
            raise subprocess.CalledProcessError(ended.returncode, command)
        user, system, kilobytes = map(float, usage.read().split())
    return Usage(user + system, clock, kilobytes / 1024)


def race(
    commands: dict[str, list[str]], stdin: Path, rounds: int, statuses: tuple[int, ...] = (0,)
) -> dict[str, Usage]:
    """Medians of interleaved rounds, since a machine's speed drifts."""
    runs = [{name: measure(words, stdin, statuses) for name, words in commands.items()} for _ in range(rounds)]
    return {name: medians([run[name] for run in runs]) for name in commands}


def show(title: str, usage: dict[str, Usage]) -> None:
    print(f"\n{title}\n  {'':28}{'CPU s':>8}{'clock s':>9}{'MB':>7}")
    for name, used in usage.items():
        print(f"  {name:28}{used.cpu:8.2f}{used.clock:9.2f}{used.megabytes:7.0f}")


def judge(what: str, value: float, limit: float, at_most: bool) -> bool:
    met = value <= limit if at_most else value >= limit
    print(f"  {'met   ' if met else 'MISSED'} {what}: {value:.5g} ({'at most' if at_most else 'at least'} {limit})")
    return met
