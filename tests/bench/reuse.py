"""Gates a change to one program of fifty against a base in the cache, beside a full run of the suite."""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import SAMEGRIND, judge, measure, medians, show

ROUNDS = 3
PROGRAMS = [f"p{number}" for number in range(50)]


def commit(project: Path) -> None:
    for words in (["add", "-A"], ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "A change"]):
        subprocess.run(["git", *words], cwd=project, check=True)


def write_program(project: Path, name: str, rounds: int) -> None:
    (project / f"{name}.c").write_text(f'#include <stdio.h>\nint main(void) {{ for (int i = 0; i < {rounds}; ++i) printf("%d\\n", i); }}\n')


def main(scratch: Path) -> bool:
    project = scratch / "project"
    subprocess.run(["git", "init", "-q", project], check=True)
    for number, name in enumerate(PROGRAMS):
        write_program(project, name, 1000 + number)
    (project / "Makefile").write_text(f"all: {' '.join(PROGRAMS)}\nCFLAGS = -O1 -g\n")
    (project / ".gitignore").write_text("\n".join(PROGRAMS) + "\n")
    settings = {"baseline": {}, "no-avx2": {"hwcaps": ["-AVX2"]}}
    suite = {"build": ["make -s -j2"], "settings": settings, "programs": {name: {"command": [f"./{name}"]} for name in PROGRAMS}}
    (project / "suite.json").write_text(json.dumps(suite))
    commit(project)
    run = [SAMEGRIND, "run", str(project / "suite.json"), "--cache", str(scratch / "cache")]
    # As the job of the main branch would, which leaves its results and its commit as a base.
    measure([*run, "--against", "HEAD", "--out", str(scratch / "main")])
    write_program(project, PROGRAMS[7], 1008)
    commit(project)
    gated, full = [], []
    for _ in range(ROUNDS):
        shutil.rmtree(scratch / "change", ignore_errors=True)
        shutil.copytree(scratch / "main", scratch / "change")
        (project / PROGRAMS[7]).unlink()
        gated.append(measure([*run, "--against", "HEAD^", "--resume", "--out", str(scratch / "change")]))
        full.append(measure([*run, "--out", str(scratch / "full")]))
    made = {run["program"] for run in json.loads((scratch / "change/report.json").read_text())["runs"] if not run.get("reused")}
    show(f"{len(PROGRAMS)} programs; medians of {ROUNDS} rounds", {"the gate, with its build": medians(gated), "a full run, without a base": medians(full)})
    ratio = statistics.median(ours.clock / whole.clock for ours, whole in zip(gated, full))
    return all([judge("programs that were profiled", len(made), 1, True), judge("time over a full run's", round(ratio, 3), 0.1, True)])


with tempfile.TemporaryDirectory() as temporary:
    sys.exit(0 if main(Path(temporary)) else 1)
