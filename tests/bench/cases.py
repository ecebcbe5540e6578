"""Gates 5,000 small cases of GoogleTest with default settings, beside one bare start of Callgrind.

If SAMEGRIND_PROJECT names the checkout of a CMake project that is configured in `build`, it also times
`init` and a pull request there. The pull request is the last commit.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from measure import SAMEGRIND, judge, measure, medians, released, show

TOOL = str(Path(SAMEGRIND).resolve())
CASES_A_FILE = 500
WORK = """#include <map>
#include <string>
int work(int rounds) {
  std::map<int, std::string> words;
  for (int i = 0; i < rounds; ++i) words[i * 7 % 13] += "x";
  return words.size();
}
"""


def build_tests(folder: Path) -> None:
    """The programs `few` and `many`."""
    (folder / "work.cpp").write_text(WORK)
    for file in range(10):
        tests = (f"TEST(Suite{file}x{i // 50}, Test{i}) {{ EXPECT_GT(work({i % 40 + 1}), 0); }}\n" for i in range(CASES_A_FILE))
        (folder / f"{file}.cpp").write_text("#include <gtest/gtest.h>\nint work(int rounds);\n" + "".join(tests))
    link = "\n\t$(CXX) $^ -o $@ -lgtest -lgtest_main\n"
    objects = [f"{file}.o" for file in range(10)]
    (folder / "Makefile").write_text(f"CXXFLAGS = -O1 -g\nfew: work.o {' '.join(objects[:2])}{link}many: work.o {' '.join(objects)}{link}")
    subprocess.run(["make", "-s", f"-j{os.cpu_count()}", "few", "many"], cwd=folder, check=True)


def megabytes_in_memory(folder: Path) -> float:
    """Of all processes that name the folder, with each shared page counted once."""
    kilobytes = 0
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            if bytes(folder) in (process / "cmdline").read_bytes():
                kilobytes += int((process / "smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return kilobytes / 1024


@contextlib.contextmanager
def peaks_in(folder: Path) -> Iterator[dict[str, float]]:
    """Looks every two seconds. Its own work is not among the CPU time that `measure` gives."""
    peaks = {"memory": 0.0, "disk": 0.0}
    has_ended = threading.Event()

    def look() -> None:
        disk = subprocess.run(["du", "-sm", folder], capture_output=True).stdout.split()[0]
        peaks.update(memory=max(peaks["memory"], megabytes_in_memory(folder)), disk=max(peaks["disk"], float(disk)))

    def watch() -> None:
        while not has_ended.wait(2):
            look()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        has_ended.set()
        watcher.join()
        look()


def gate_cases(scratch: Path) -> bool:
    build_tests(scratch)
    used = {}
    for name in ("few", "many"):
        work = scratch / f"{name}-work"
        work.mkdir()
        (work / "suite.yaml").write_text(f"golden_dir: golden\nprograms: {{tests: {{command: [../{name}], cases: auto}}}}\n")
        with peaks_in(work) as peaks:
            used[name] = measure(["env", f"TMPDIR={work}", TOOL, "run", str(work / "suite.yaml"), "--update", "--out", str(work / "out")])
    bare = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={scratch}/bare", str(scratch / "many"), "--gtest_filter=Suite0x0.Test0"]
    start = medians([measure(bare) for _ in range(5)])
    show("GoogleTest", {"1,000 cases": used["few"], "5,000 cases": used["many"], "one case, bare Callgrind": start})
    return all(
        [
            judge("CPU time of a case over a bare start's", round(used["many"].cpu / 5000 / start.cpu, 3), 0.1, True),
            judge("MB of memory, all processes together", round(max(peaks["memory"], used["many"].megabytes)), 500, True),
            judge("MB of disk", peaks["disk"], 200, True),
            judge("CPU time of five times the cases", round(used["many"].cpu / used["few"].cpu, 2), 5, True),
        ]
    )


def gate_project(project: Path, scratch: Path) -> bool:
    """It leaves the project's suite and golden files as `init` writes them."""
    peer = released()
    os.chdir(project)
    subprocess.run(["cmake", "--build", "build", "--target", "clean"], check=True)
    build = measure(["cmake", "--build", "build"])
    os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
    init = measure([TOOL, "init", "build"])
    # The first has to profile the base too, and leaves it in the cache. Both build it, and the checkout afresh.
    against = [TOOL, "run", "--against", "HEAD^", "--out", str(scratch / "out")]
    first, second = (measure(against, statuses=(0, 1)) for _ in range(2))
    builds = measure([*against, "--check", "regression=warn", "--repeats", "1", "--program", min(Path("golden").iterdir()).stem])
    shutil.move("samegrind.yaml", scratch)
    shutil.move("golden", scratch)
    stopped = measure(["timeout", f"{init.clock * 6:.0f}", peer, "init", "build"], statuses=(0, 124))
    shutil.rmtree("golden", ignore_errors=True)
    shutil.move(scratch / "golden", ".")
    shutil.move(scratch / "samegrind.yaml", "samegrind.yaml")
    rows = {"a clean build": build, "init": init, "the release's, or its stop": stopped, "a pull request": first, "with its base in the cache": second, "its builds alone": builds}
    show(project.name, rows)
    return all(
        [
            judge("init's time over the release's", round(init.clock / stopped.clock, 3), 0.2, True),
            judge("measuring both sides, over a clean build", round((first.cpu - builds.cpu) / build.cpu, 2), 2, True),
            judge("measuring with a cached base, over a clean build", round((second.cpu - builds.cpu) / build.cpu, 2), 2, True),
        ]
    )


with tempfile.TemporaryDirectory() as temporary:
    met = [gate_cases(Path(temporary))]
    if folder := os.environ.get("SAMEGRIND_PROJECT"):
        met.append(gate_project(Path(folder).resolve(), Path(temporary)))
    sys.exit(0 if all(met) else 1)
