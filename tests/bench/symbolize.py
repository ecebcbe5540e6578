"""Times `samegrind symbolize` beside its peers. Exits with 1 if a target is missed."""

import shutil
import sys
from pathlib import Path

from compare_symbolizers import LLVM, compare
from measure import SAMEGRIND, judge, measure, medians, race, show
from workloads import Workload, prepare

ROUNDS = 5
CACHES = ["span", "stack"]
CACHE = Path("build/bench/cache")


def ours(workload: Workload, *options: str) -> list[str]:
    return [SAMEGRIND, "symbolize", "-e", str(workload.debug_file), "--cache", str(CACHE), *options]


def against_peers(workload: Workload) -> bool:
    binary = str(workload.debug_file)
    addresses = [int(line, 16) for line in workload.addresses.read_text().split()]
    count, _, _, different = compare(SAMEGRIND, binary, binary, addresses)  # It also warms the page cache.
    commands = {
        "llvm-symbolizer-19": [*LLVM, "--obj", binary],
        "samegrind -j 1, cold": ours(workload, "-j1"),
        "samegrind -j 1, warm": ours(workload, "-j1"),
        "samegrind -j 2, no cache": ours(workload, "-j2", "--no-cache", "disk"),
        "samegrind -j 1, no cache": ours(workload, "-j1", "--no-cache", "disk"),
    }
    rounds = []
    for _ in range(ROUNDS):
        shutil.rmtree(CACHE, ignore_errors=True)
        rounds.append({name: measure(words, workload.addresses) for name, words in commands.items()})
    usage = {name: medians([times[name] for times in rounds]) for name in commands}
    llvm, cold, warm, two, one = usage.values()
    usage |= race({"GNU addr2line": ["addr2line", "-afi", "-e", binary]}, workload.addresses, 1)
    show(f"{workload.name}, {count:,} addresses", usage)
    results = [
        judge("percent of addresses on which LLVM agrees", 100 - 100 * different / count, 99.99, False),
        judge("one thread's share of LLVM's CPU time, warm", round(warm.cpu / llvm.cpu, 3), 0.1, True),
        judge("the same, cold", round(cold.cpu / llvm.cpu, 3), 0.25, True),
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
