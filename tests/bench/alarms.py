"""Gates programs that others wrote, idle and under load. Every error needs a hunt that explains it.

Then samegrind's own `check` and `symbolize` must pass a hunt.
"""

import contextlib
import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from compare_symbolizers import code_ranges
from measure import SAMEGRIND, judge

FOLDER = Path("build/alarms").resolve()
SAMPLES = Path("/usr/src/googletest/googletest/samples")
SETTINGS = {"baseline": [], "no-avx2": ["-AVX2"], "no-erms": ["-ERMS"], "no-sse4": ["-SSE4_2", "-SSE4_1"]}
REPEATS = 8
PROGRAMS = {
    "gzip": ["gzip", "-9nc", "words"],
    "sort": ["sort", "words"],
    "sqlite3": ["/usr/bin/sqlite3", ":memory:", "create table t(w)", ".import words t", "select w, count(*) from t group by 1"],
    "perl": ["/usr/bin/perl", "-ne", "$n{$_}++; END { print $n{$_}, $_ for sort keys %n }", "words"],
    "python3": ["/usr/bin/python3", "-BSc", "print(sorted({w: len(w) for w in open('words')}.items()))"],
    "googletest": ["./samples"],
    "ripgrep": ["root/usr/bin/rg", "-j1", "-c", "[a-f]+x", "words"],
    "busybox-static": ["root/bin/busybox", "awk", "{ n[$1]++ } END { for (w in n) print w, n[w] }", "words"],
}


def prepare() -> dict[str, str]:
    """Returns the profilers by their origin."""
    FOLDER.mkdir(exist_ok=True)
    if not (FOLDER / "samples").exists():
        subprocess.run(["apt-get", "download", "-qq", "busybox-static", "ripgrep"], cwd=FOLDER, check=True)
        for package in FOLDER.glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, FOLDER / "root"], check=True)
        sources = [SAMPLES / f"sample{name}.cc" for name in ["1", "2", "1_unittest", "2_unittest", "3_unittest"]]
        subprocess.run(["g++", "-g", "-O1", *sources, "-lgtest_main", "-lgtest", "-o", FOLDER / "samples"], check=True)
    draw = random.Random(1)
    (FOLDER / "words").write_text("".join("".join(draw.choices("abcdefxyz", k=4)) + "\n" for _ in range(2000)))
    suite = {
        "golden_dir": "golden",
        "repeats": REPEATS,
        "keep": "failing",
        "settings": {name: {"hwcaps": hwcaps} for name, hwcaps in SETTINGS.items()},
        "programs": {name: {"command": command, "golden": "process"} for name, command in PROGRAMS.items()},
    }
    (FOLDER / "suite.yaml").write_text(json.dumps(suite))
    pinned = {
        "golden_dir": "totals",
        "keep": "failing",
        "pin": "all",
        "limits": {"instructions": 0},
        "settings": {"new": {"cpu": "x86-64-v3"}, "old": {"cpu": "x86-64"}},
        "programs": {name: {"command": command, "golden": "total"} for name, command in PROGRAMS.items()},
    }
    (FOLDER / "pinned.yaml").write_text(json.dumps(pinned))
    conda = FOLDER / "conda"
    if not conda.exists():
        if not shutil.which("micromamba"):
            sys.exit("This needs micromamba, to fetch conda-forge's Valgrind.")
        subprocess.run(["micromamba", "create", "-yq", "-p", conda, "-c", "conda-forge", "valgrind"], check=True)
    return {"Debian": "/usr/bin/valgrind", "conda-forge": str(conda / "bin/valgrind")}


@contextlib.contextmanager
def load(processes: int) -> Iterator[None]:
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: bytearray(1 << 24)"
    busy = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(processes)]
    try:
        yield
    finally:
        for process in busy:
            process.kill()
            process.wait()


def report_of(command: str, valgrind: str, out: str, *options: str, suite: str = "suite.yaml") -> Any:
    words = [command, str(FOLDER / suite), "--valgrind", valgrind, "--out", str(FOLDER / out), *options]
    ended = subprocess.run([SAMEGRIND, *words, "--format=json"], stdout=subprocess.PIPE)
    assert ended.returncode in (0, 1), words
    return json.loads(ended.stdout)


def errors_in(report: Any) -> dict[str, set[str]]:
    """The failing checks by program."""
    errors: dict[str, set[str]] = {}
    for finding in report["findings"]:
        if finding["level"] == "error":
            unrecorded = finding["check"] == "golden" and re.search("not updated|is missing", finding["message"])
            errors.setdefault(finding["program"], set()).add("no golden file" if unrecorded else finding["check"])
    return errors


def proved_causes(valgrind: str, origin: str, program: str) -> dict[str, str]:
    report = report_of("hunt", valgrind, f"hunt-{origin}-{program}", "--program", program, "--check", "profiler=off")
    # Libraries count for determinism, but may follow the CPU.
    causes = report["causes"] + [effect for effect in report.get("library_effects", []) if effect["source"] != "cpu-features"]
    return {cause["source"]: cause.get("function", "?") for cause in causes if cause["proved"]}


def is_explained(check: str, checks: set[str], causes: dict[str, str]) -> bool:
    if check == "no golden file":  # None is recorded for a program that fails another check.
        return len(checks) > 1
    if check == "cpu-invariance":
        return "cpu-features" in causes
    # Only these differ between the repeats of a run.
    return check == "determinism" and not causes.keys().isdisjoint({"getrandom", "at-random", "time", "pid"})


def failed_own_hunts() -> int:
    profile = FOLDER / "samples.out"
    callgrind = ["valgrind", "-q", "--tool=callgrind", "--dump-instr=yes", f"--callgrind-out-file={profile}"]
    subprocess.run([*callgrind, FOLDER / "samples"], check=True, stdout=subprocess.DEVNULL)
    addresses = [f"{address:#x}" for address in max(code_ranges(str(FOLDER / "samples")), key=len)[::499]]
    print("\nsamegrind itself")
    found = 0
    for words in (
        ["check", "-j1", "--attribution", "--check", "profiler=warn", str(profile)],
        ["symbolize", "-j1", "-e", str(FOLDER / "samples"), *addresses],
    ):
        hunt = [SAMEGRIND, "hunt", "--check", "profiler=off", "--out", str(FOLDER / f"own-{words[0]}"), "--format=json"]
        report = json.loads(subprocess.run([*hunt, "--", SAMEGRIND, *words], stdout=subprocess.PIPE).stdout)
        print(f"  {words[0]:16}{report['verdict']} in {report['hunts'][0]['runs']} runs")
        found += report["verdict"] != "pass"
    return found


def main() -> bool:
    runs = unexplained = 0
    for origin, valgrind in prepare().items():
        shutil.rmtree(FOLDER / "golden", ignore_errors=True)
        idle = report_of("run", valgrind, f"{origin}-idle", "--update")
        shutil.rmtree(FOLDER / "totals", ignore_errors=True)
        pinned = [report_of("run", valgrind, f"{origin}-pinned-idle", "--update", suite="pinned.yaml")]
        with load(len(os.sched_getaffinity(0))):
            loaded = report_of("run", valgrind, f"{origin}-load")
            pinned.append(report_of("run", valgrind, f"{origin}-pinned-load", suite="pinned.yaml"))
        runs += sum(len(report["runs"]) for report in (idle, loaded, *pinned))
        print(f"\n{subprocess.check_output([valgrind, '--version'], text=True).strip()} of {origin}")
        for program in PROGRAMS:
            failed = [errors_in(report).get(program, set()) for report in (idle, loaded)]
            causes = proved_causes(valgrind, origin, program) if any(failed) else {}
            unexplained += sum(not is_explained(check, checks, causes) for checks in failed for check in checks)
            shown = [", ".join(sorted(checks)) or "passed" for checks in failed]
            print(f"  {program:16}idle: {shown[0]}; under load: {shown[1]}")
            for source, function in causes.items():
                print(f"  {'':16}proved: {source} in {function}")
        errors = [errors_in(report) for report in pinned]
        print(f"  With every pin, two CPU models and a limit of 0: {errors if any(errors) else 'no error'}")
        unexplained += sum(map(len, errors))
    own = failed_own_hunts()
    print()
    return all(
        [
            judge("runs", runs, 1000, at_most=False),
            judge("unexplained errors", unexplained, 0, at_most=True),
            judge("hunts of samegrind that did not pass", own, 0, at_most=True),
        ]
    )


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
