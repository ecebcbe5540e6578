"""Times `samegrind symbolize` beside its peers. Exits with 1 if a target is missed."""

import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from compare_symbolizers import LLVM, compare
from workloads import Workload, prepare

SAMEGRIND = "build/samegrind"
ROUNDS = 5
CACHES = ["span", "file", "inline-skip", "stack"]


@dataclass
class Usage:
    cpu: float
    clock: float
    megabytes: float


def measure(command: list[str], addresses: Path) -> Usage:
    # GNU time starts the child, whose peak memory would otherwise begin at this process's.
    with addresses.open() as questions, tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        timed = ["time", "--format=%U %S %M", "--output", usage.name, *command]
        subprocess.run(timed, stdin=questions, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        clock = time.perf_counter() - start
        user, system, kilobytes = map(float, usage.read().split())
    return Usage(user + system, clock, kilobytes / 1024)


def race(commands: dict[str, list[str]], addresses: Path, rounds: int) -> dict[str, Usage]:
    """Medians of interleaved rounds, since a machine's speed drifts."""
    runs = [{name: measure(words, addresses) for name, words in commands.items()} for _ in range(rounds)]
    return {
        name: Usage(*map(statistics.median, zip(*(vars(run[name]).values() for run in runs))))
        for name in commands
    }


def ours(workload: Workload, *options: str) -> list[str]:
    return [SAMEGRIND, "symbolize", "-e", str(workload.debug_file), *options]


def judge(what: str, value: float, limit: float, at_most: bool) -> bool:
    met = value <= limit if at_most else value >= limit
    print(f"  {'met   ' if met else 'MISSED'} {what}: {value:.5g} ({'at most' if at_most else 'at least'} {limit})")
    return met


def against_peers(workload: Workload) -> bool:
    binary = str(workload.debug_file)
    addresses = [int(line, 16) for line in workload.addresses.read_text().split()]
    count, _, _, different = compare(SAMEGRIND, binary, binary, addresses)  # It also warms the page cache.
    usage = race(
        {
            "llvm-symbolizer-19": [*LLVM, "--obj", binary],
            "samegrind -j 1": ours(workload, "-j1"),
            "samegrind -j 2": ours(workload, "-j2"),
        },
        workload.addresses,
        ROUNDS,
    )
    llvm, one, two = usage.values()
    usage |= race({"GNU addr2line": ["addr2line", "-afi", "-e", binary]}, workload.addresses, 1)
    print(f"\n{workload.name}, {count:,} addresses\n  {'':20}{'CPU s':>8}{'clock s':>9}{'MB':>7}")
    for name, used in usage.items():
        print(f"  {name:20}{used.cpu:8.2f}{used.clock:9.2f}{used.megabytes:7.0f}")
    results = [
        judge("percent of addresses on which LLVM agrees", 100 - 100 * different / count, 99.99, False),
        judge("one thread's share of LLVM's CPU time", round(one.cpu / llvm.cpu, 3), 0.25, True),
        judge("one thread's share of LLVM's memory", round(one.megabytes / llvm.megabytes, 3), 0.4, True),
    ]
    if workload.large:
        results += [
            judge("two threads' speed over LLVM's, by the clock", round(llvm.clock / two.clock, 1), 8, False),
            judge("two threads' memory over one's", round(two.megabytes / one.megabytes, 3), 1.15, True),
        ]
    return all(results)


def cache_earnings(workload: Workload, folder: Path) -> None:
    """Each cache on the access that it is for. The lists are long, so that loading counts little."""
    lines = workload.addresses.read_text().splitlines(keepends=True)
    accesses = {"in profile order": lines * 10, "100 hot addresses": lines[:: len(lines) // 100] * (len(lines) // 10)}
    print(f"\nWhat each cache earns on {workload.name}: time without it, over time with all")
    for name, questions in accesses.items():
        listing = folder / "caches.addresses"
        listing.write_text("".join(questions))
        commands = {cache: ours(workload, "-j1", "--no-cache", cache) for cache in CACHES}
        usage = race({"all": ours(workload, "-j1"), **commands}, listing, 2 * ROUNDS + 1)
        ratios = (f"{cache} {usage[cache].clock / usage['all'].clock:.2f}" for cache in CACHES)
        print(f"  {name:20}{'   '.join(ratios)}")
    listing.write_text("".join(sorted(lines, key=lambda line: int(line, 16))))
    usage = race({"kept": ours(workload, "-j1"), "flat": ours(workload, "-j1", "--one-pass")}, listing, 1)
    print(f"  ascending           {usage['kept'].megabytes:.0f} MB, and {usage['flat'].megabytes:.0f} MB with --one-pass")


if __name__ == "__main__":
    data = Path("build/bench").resolve()
    workloads = prepare(data)
    verdicts = [against_peers(workload) for workload in workloads]
    cache_earnings(workloads[1], data)
    sys.exit(0 if all(verdicts) else 1)
