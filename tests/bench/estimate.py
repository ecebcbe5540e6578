"""Holds `estimated-time` and `instructions` against the clock, on pairs of commands.

The pairs are the jobs of pairs.c, and those in the file that SAMEGRIND_PAIRS names, if any: a JSON object with two
commands for each name.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import SAMEGRIND, judge

ROUNDS = 25
METRICS = ["instructions", "estimated-time"]
# A smaller change would pass the default limit on instructions, so it shows no sign.
LEAST_CHANGE = 1.02
Pair = list[list[str]]


def clock_ratio(pair: Pair, folder: Path) -> float:
    """The median of the rounds' ratios, since a machine's speed drifts."""

    def seconds(command: list[str]) -> float:
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    return statistics.median(seconds(pair[1]) / seconds(pair[0]) for _ in range(ROUNDS))


def metric_ratios(pair: Pair, folder: Path) -> list[float]:
    suite = {
        "repeats": 1,
        "settings": {"baseline": {}},
        "pin": ["time", "pid", "getrandom"],
        "limits": {metric: {"max": 10**15} for metric in METRICS},
        "programs": {"before": {"command": pair[0]}, "after": {"command": pair[1]}},
    }
    (folder / "samegrind.yaml").write_text(json.dumps(suite))
    report = subprocess.check_output([Path(SAMEGRIND).resolve(), "run", "-j1", "--format=json"], cwd=folder)
    totals = {total["program"]: total["metrics"] for total in json.loads(report)["measurements"]}
    return [totals["after"][metric] / totals["before"][metric] for metric in METRICS]


def main(folder: Path) -> bool:
    program = str(folder / "pairs")
    subprocess.run(["gcc", "-O2", "-g", "tests/bench/pairs.c", "-o", program], check=True)
    pairs = {job: [[program, job, way] for way in "01"] for job in subprocess.check_output([program], text=True).split()}
    if more := os.environ.get("SAMEGRIND_PAIRS"):
        pairs |= json.loads(Path(more).read_text())
    print(f"{'after over before':32}{'clock':>8}" + "".join(f"{metric:>16}" for metric in METRICS))
    right: list[list[bool]] = []
    for name, pair in pairs.items():
        clock, ratios = clock_ratio(pair, folder), metric_ratios(pair, folder)
        print(f"{name:32}{clock:8.2f}" + "".join(f"{ratio:16.2f}" for ratio in ratios))
        if max(clock, 1 / clock) >= 1.1:
            right.append([(ratio if clock > 1 else 1 / ratio) >= LEAST_CHANGE for ratio in ratios])
    counts = [sum(column) for column in zip(*right)]
    print(f"Of {len(right)} pairs that move the clock by 10% or more, the right sign: {dict(zip(METRICS, counts))}")
    return judge("the share with the right sign of estimated-time", round(counts[1] / len(right), 3), 0.95, False)


with tempfile.TemporaryDirectory() as temporary:
    sys.exit(0 if main(Path(temporary)) else 1)
