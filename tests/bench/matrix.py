"""The standard matrix with every check on, beside its Valgrind commands under `xargs -P`."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import SAMEGRIND, Usage, judge, measure, medians, show

ROUNDS = 5
JOBS = len(os.sched_getaffinity(0))
# Writes down how it was called. /proc has the environment as it was given, without the shell's additions.
RECORDER = """#!/bin/sh
cat /proc/$$/environ >{0}/$$.env
printf '%s\\0' "$PWD" "$@" >{0}/$$.words
exec valgrind "$@"
"""


def words_in(path: Path) -> list[str]:
    return path.read_text().split("\0")[:-1]


def peer_commands(scratch: Path, run: list[str], out: Path) -> Path:
    """A line for each run of the matrix, as samegrind starts it but without the tracer. The probes are not among them."""
    recorder = scratch / "recorder"
    recorder.write_text(RECORDER.format(shlex.quote(str(scratch))))
    recorder.chmod(0o755)
    subprocess.run([*run, "--valgrind", recorder], check=True, stdout=subprocess.DEVNULL)
    lines = []
    for path in sorted(scratch.glob("*.words")):
        folder, *words = words_in(path)
        if any(f"={out}/runs/" in word for word in words):
            lines.append(shlex.join(["-i", "-C", folder, *words_in(path.with_suffix(".env")), "valgrind", *words]))
    assert len(lines) == len(json.loads((out / "report.json").read_text())["runs"])
    commands = scratch / "commands"
    commands.write_text("\n".join(lines) + "\n")
    return commands


def main(scratch: Path) -> bool:
    run = [SAMEGRIND, "run", "configs/matrix.yaml", f"-j{JOBS}"]
    commands = peer_commands(scratch, [*run, "--out", str(scratch / "peer")], scratch / "peer")
    warm = [*run, "--out", str(scratch / "ours"), "--cache", str(scratch / "warm")]
    measure(warm)
    usage: dict[str, list[Usage]] = {"warm cache": [], "cold cache": [], "xargs": []}
    for turn in range(ROUNDS):
        words = {"warm cache": warm, "cold cache": [*warm[:-1], str(scratch / f"cold{turn}")], "xargs": ["xargs", f"-P{JOBS}", "-L1", "env"]}
        # Who goes first alternates, since a machine's speed drifts.
        for name in sorted(usage, reverse=turn % 2 == 1):
            usage[name].append(measure(words[name], commands))
    show(f"The standard matrix, {JOBS} at a time; medians of {ROUNDS} rounds", {name: medians(all_) for name, all_ in usage.items()})
    met = []
    for name, target in {"warm cache": 0.7, "cold cache": 1.0}.items():
        ratios = [ours.cpu / peer.cpu for ours, peer in zip(usage[name], usage["xargs"])]
        met.append(judge(f"CPU time over that of xargs, with a {name}", round(statistics.median(ratios), 3), target, True))
    return all(met)


with tempfile.TemporaryDirectory(dir=Path("build").resolve()) as temporary:
    sys.exit(0 if main(Path(temporary)) else 1)
