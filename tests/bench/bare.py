"""Times `run -- CMD` on real programs beside the last release, and compares what the two find."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from measure import SAMEGRIND, judge, measure, medians, released, show

ROUNDS = 3
PROGRAM_CHECKS = {"determinism", "cpu-invariance", "regression", "golden", "setting"}
SQL = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 30000) select sum(i * i % 7) from n"
PROGRAMS = {
    "gzip": ["gzip", "-c", "/bin/bash"],
    "sqlite3": ["sqlite3", ":memory:", SQL],
    "perl": ["perl", "-e", "$h{$_} = $_ for 1..60000; print scalar keys %h"],
}


def findings_in(out: Path) -> set[tuple[str, str, str]]:
    findings = json.loads((out / "report.json").read_text())["findings"]
    return {(f["check"], f["level"], f.get("function", "")) for f in findings if f["check"] in PROGRAM_CHECKS}


def main(scratch: Path) -> bool:
    tools = {name: [tool, "run", "--cache", f"{scratch}/cache of {name}"] for name, tool in {"samegrind": SAMEGRIND, "the release": released()}.items()}
    for name, words in tools.items():
        measure([*words, "--out", str(scratch / name), "--", "true"])
    met = []
    for name, command in PROGRAMS.items():
        lines = {tool: [*words, "--out", str(scratch / tool), "--", *command] for tool, words in tools.items()}
        rounds = [{tool: measure(words, statuses=(0, 1)) for tool, words in lines.items()} for _ in range(ROUNDS)]
        runs = [len(json.loads((scratch / tool / "report.json").read_text())["runs"]) for tool in tools]
        show(f"{name}, in {runs[0]} and {runs[1]} runs", {tool: medians([times[tool] for times in rounds]) for tool in tools})
        ratio = statistics.median(times["samegrind"].clock / times["the release"].clock for times in rounds)
        ours, theirs = (findings_in(scratch / tool) for tool in tools)
        met += [judge("time over the release's", round(ratio, 3), 1, True), judge("findings that differ", len(ours ^ theirs), 0, True)]
    return all(met)


with tempfile.TemporaryDirectory() as temporary:
    sys.exit(0 if main(Path(temporary)) else 1)
