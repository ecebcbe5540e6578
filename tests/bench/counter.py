"""Times a whole gate on real programs with the counter, beside bare Callgrind and Valgrind without a tool."""

import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from measure import NOTHING, SAMEGRIND, Usage, judge, race, show

ROUNDS = 3
SQL = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 400000) select sum(i * i % 7) from n"
PROGRAMS = {
    "gzip": ["gzip", "-c", "/bin/bash", "/usr/bin/perl"],
    "xz": ["xz", "-3", "-T1", "-c", "/bin/bash", "/bin/dash", "/bin/ls", "/bin/gzip"],
    "sqlite3": ["sqlite3", ":memory:", SQL],
    "perl": ["perl", "-e", "$h{$_} = $_ for 1..250000; print scalar keys %h"],
    "python3": ["/usr/bin/python3", "-S", "-c", "print(len({str(i): i * i for i in range(300000)}))"],
    "sed": ["sed", "-E", "s/([a-z]+)_([a-z]+)/\\2 \\1/g", *["/usr/include/sqlite3.h"] * 10],
}
# They ask for the time or the like. Unless their suite pins that, each has a further run for its totals.
ASK_FOR_PINS = {"xz", "sqlite3", "perl", "/usr/bin/python3"}
LIMITS = {"instructions": ["instructions"], "with time": ["instructions", "estimated-time"]}


def usage_of(command: list[str], scratch: Path) -> dict[str, Usage]:
    valgrind = shutil.which("valgrind")
    assert valgrind
    bare = ["env", "-i", "PYTHONHASHSEED=0", valgrind, "--vgdb=no"]
    commands = {
        "no tool": [*bare, "--tool=none", str(shutil.which(command[0])), *command[1:]],
        "Callgrind": [*bare, "--tool=callgrind", f"--callgrind-out-file={scratch}/out", str(shutil.which(command[0])), *command[1:]],
    }
    for name, metrics in LIMITS.items():
        suite = {
            "repeats": 1,
            "settings": {"baseline": {}},
            "pin": ["time", "pid", "getrandom", "cpu-count"] if command[0] in ASK_FOR_PINS else [],
            "limits": {metric: {"max": 10**15} for metric in metrics},
            "programs": {"program": {"command": command}},
        }
        (scratch / f"{name}.yaml").write_text(json.dumps(suite))
        commands[name] = [SAMEGRIND, "run", f"{scratch}/{name}.yaml", f"--out={scratch}/results", f"--cache={scratch}/cache"]
    return race(commands, NOTHING, ROUNDS)


def main(scratch: Path) -> bool:
    table = []
    for name, command in PROGRAMS.items():
        table.append(usage_of(command, scratch))
        show(name, table[-1])

    def ratio(ours: str, peer: str) -> float:
        return round(statistics.median(row[ours].cpu / row[peer].cpu for row in table), 3)

    memory = max(row["with time"].megabytes / row["Callgrind"].megabytes for row in table)
    return all(
        [
            judge("instructions, over Callgrind", ratio("instructions", "Callgrind"), 0.33, True),
            judge("instructions, over no tool", ratio("instructions", "no tool"), 1.3, True),
            judge("with time, over Callgrind", ratio("with time", "Callgrind"), 0.5, True),
            judge("the largest ratio of memory", round(memory, 3), 1, True),
        ]
    )


with tempfile.TemporaryDirectory() as temporary:
    sys.exit(0 if main(Path(temporary)) else 1)
