"""Hunts each planted flake ten times, or as often as the argument says.

Exits with 1 if one is misnamed, or a hunt takes 10 s.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import SAMEGRIND, judge

HUNTS = int(sys.argv[1]) if len(sys.argv) > 1 else 10


def is_named_rightly(source: Path, report: dict) -> bool:
    lines = source.read_text().splitlines()
    planted = re.fullmatch(r"// (Cause|Clean): (\S+) in (\S+)", lines[0])
    assert planted, source
    kind, factor, function = planted.groups()
    line = next(number for number, text in enumerate(lines, 1) if text.endswith("// decides"))
    errors = [cause for cause in report["causes"] if cause["level"] == "error"]
    found = errors + report.get("library_effects", []) if kind == "Clean" else errors
    named = [(cause["source"], cause["proved"], cause.get("function"), cause.get("line")) for cause in found]
    passed = report["verdict"] == "pass"
    return named == [(factor, True, function, line)] and passed == (kind == "Clean")


def main() -> bool:
    print(f"{'':20}{'right':>7}{'runs':>6}{'median s':>10}{'longest s':>11}")
    wrong, longest = 0, 0.0
    for source in sorted(Path("tests/programs/flaky").glob("*.c")):
        right, seconds = 0, []
        for _ in range(HUNTS):
            with tempfile.TemporaryDirectory() as out:
                command = [SAMEGRIND, "hunt", "configs/flaky.yaml", "--program", source.stem, "--out", out]
                start = time.perf_counter()
                report = json.loads(subprocess.run([*command, "-j2", "--format=json"], stdout=subprocess.PIPE).stdout)
                seconds.append(time.perf_counter() - start)
            right += is_named_rightly(source, report)
        runs = report["hunts"][0]["runs"]
        print(f"{source.stem:20}{right:7}{runs:6}{statistics.median(seconds):10.1f}{max(seconds):11.1f}")
        wrong, longest = wrong + HUNTS - right, max(longest, *seconds)
    return all([judge("hunts that named anything wrongly", wrong, 0, True), judge("the longest", round(longest, 1), 10, True)])


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
