"""Times single-threaded programs under Callgrind, with and without the tracer. Exits with 1 if it adds more than 5%."""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from measure import judge, measure

ROUNDS = 9
TRACER = "build/libexec/samegrind/samegrind-tracer"
# The masks of src/model/variation_bits.h: the six pins below libc, and those with the schedule.
STEERINGS = {"a model": ["--cpu=x86-64-v3"], "six pins": ["--pin=655"], "and the schedule": ["--pin=2703"]}
SQL = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 40000) select sum(i * i % 7) from n"
PROGRAMS = {
    "gzip": ["gzip", "-c", "/bin/dash", "/bin/gzip", "/bin/ls"],
    "sqlite3": ["sqlite3", ":memory:", SQL],
    "perl": ["perl", "-e", "$h{$_} = $_ for 1..40000; print scalar keys %h"],
    "python3": ["/usr/bin/python3", "-S", "-c", "import json; print(len(json.dumps(list(range(20000)))))"],
    "true": ["true"],
}


def ratios_of(command: list[str], folder: Path) -> dict[str, float]:
    """Medians of the rounds' ratios, by the clock."""
    valgrind = shutil.which("valgrind")
    assert valgrind
    plain = [valgrind, "--tool=callgrind", "--vgdb=no", "--fair-sched=yes", f"--callgrind-out-file={folder}/out", *command]
    commands = {"plain": plain} | {name: [TRACER, *options, "--", *plain] for name, options in STEERINGS.items()}
    rounds = [{name: measure(words).clock for name, words in commands.items()} for _ in range(ROUNDS)]
    ratios = {name: statistics.median(times[name] / times["plain"] for times in rounds) for name in STEERINGS}
    return {"plain s": statistics.median(times["plain"] for times in rounds)} | ratios


def main() -> bool:
    print(f"{'':10}" + "".join(f"{name:>18}" for name in ["plain s", *STEERINGS]))
    table = []
    with tempfile.TemporaryDirectory() as folder:
        for name, command in PROGRAMS.items():
            table.append(ratios_of(command, Path(folder)))
            print(f"{name:10}" + "".join(f"{value:18.3f}" for value in table[-1].values()))
    return all([judge(f"the median ratio with {name}", statistics.median(row[name] for row in table), 1.05, True) for name in STEERINGS])


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
