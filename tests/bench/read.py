"""Times `check`, `diff` and `normalize` beside callgrind_annotate. Exits with 1 if a target is missed."""

import gzip
import re
import subprocess
import sys
from pathlib import Path

from measure import NOTHING, SAMEGRIND, judge, measure, race, show

OPTIONS = ["--dump-instr=yes", "--collect-jumps=yes", "--cache-sim=yes", "--separate-callers=3"]
WORK = """
import argparse, ast, asyncio, csv, dataclasses, datetime, decimal, difflib, email.parser, fractions, hashlib
import http.server, inspect, io, json, logging, pickle, pydoc, re, sqlite3, statistics, tarfile, tokenize
import bz2, ctypes, lzma, ssl, unittest, xml.dom.minidom, xml.etree.ElementTree, zipfile, zlib, itertools, marshal, pprint, struct
for module in (argparse, dataclasses, asyncio.base_events, statistics):
    source = inspect.getsource(module)
    tree = ast.parse(source)
    marshal.loads(marshal.dumps(compile(tree, "x", "exec")))
    pickle.loads(pickle.dumps(tree))
    list(itertools.islice(tokenize.generate_tokens(io.StringIO(source).readline), 999))
    json.loads(json.dumps({"source": source.split(), "n": [1.5, None, 2**80]}))
    zlib.decompress(zlib.compress(source.encode("utf-16")))
page = pydoc.html.docmodule(fractions)
xml.dom.minidom.parseString("<a><b c='d'>e</b></a>").toprettyxml()
xml.etree.ElementTree.tostring(xml.etree.ElementTree.fromstring("<a><b c='d'>e</b></a>"))
base = sqlite3.connect(":memory:")
base.executescript("create table t(a primary key, b); create index i on t(b); insert into t values (1, 'x'), (2, 'y');")
base.execute("select b, count(*), sum(a) over () from t join t u using (b, a) group by b order by 2").fetchall()
pprint.pformat([decimal.Decimal(2).sqrt().exp(), datetime.date(2000, 1, 1).isocalendar(), statistics.stdev([1, 2.5])])
list(difflib.unified_diff(source[:3000].split(), page[:3000].split()))
"""
FOUND_SOMETHING = (0, 1)


def profile(path: Path, seed: int) -> Path:
    if not path.exists():
        draft = path.with_suffix(".draft")
        command = ["valgrind", "-q", "--tool=callgrind", *OPTIONS, f"--callgrind-out-file={draft}"]
        subprocess.run([*command, "/usr/bin/python3", "-c", WORK], env={"PYTHONHASHSEED": str(seed)}, check=True)
        draft.rename(path)
    return path


def tenfold(source: Path) -> Path:
    """One part with ten times the functions, each with a name and an id of its own."""
    path = source.with_suffix(".tenfold")
    if path.exists():
        return path
    text = source.read_bytes()
    start, end = text.index(b"\nob="), text.rindex(b"totals:")
    totals = b" ".join(b"%d" % (10 * int(cost)) for cost in text[end:].split()[1:])
    function = re.compile(rb"^([cj]?fn)=\((\d+)\)( ?)", re.MULTILINE)
    with path.with_suffix(".draft").open("wb") as out:
        out.write(text[:start])
        for copy in range(10):

            def renamed(line: re.Match[bytes]) -> bytes:
                return b"%s=(%d)%s" % (line[1], 10 * int(line[2]) + copy, line[3] and b" copy%d_" % copy)

            out.write(function.sub(renamed, text[start:end]))
        out.write(b"totals: " + totals + b"\n")
    path.with_suffix(".draft").rename(path)
    return path


def commands(a: Path, b: Path) -> dict[str, list[str]]:
    return {
        "check -j 1": [SAMEGRIND, "check", "-j1", str(a)],
        "diff -j 1": [SAMEGRIND, "diff", "-j1", str(a), str(b)],
        "diff -j 2": [SAMEGRIND, "diff", "-j2", str(a), str(b)],
        "normalize": [SAMEGRIND, "normalize", str(a)],
    }


def main() -> bool:
    data = Path("build/bench").resolve()
    data.mkdir(exist_ok=True)
    a, b = profile(data / "read-a.out", 1), profile(data / "read-b.out", 2)
    large_a, large_b = tenfold(a), tenfold(b)
    # A file that is refused early would be quick too.
    subprocess.run([SAMEGRIND, "check", "--check", "contiguity=off", a, b, large_a, large_b], check=True)
    megabytes = a.stat().st_size / 1e6

    peer = {"callgrind_annotate": ["callgrind_annotate", "--auto=no", str(a)]}
    many = {f"check -j {jobs}, 8 files": [SAMEGRIND, "check", f"-j{jobs}", *[str(a)] * 8] for jobs in (1, 2)}
    usual = race(peer | commands(a, b) | many, NOTHING, 3, FOUND_SOMETHING)
    show(f"python3, {megabytes:.0f} MB", usual)
    large = race(commands(large_a, large_b), NOTHING, 3, FOUND_SOMETHING)
    show(f"ten times the functions, {large_a.stat().st_size / 1e6:.0f} MB", large)

    annotate, check = usual["callgrind_annotate"], usual["check -j 1"]
    one, two = (usual[name] for name in many)
    results = [
        judge("the profile's size in MB", round(megabytes), 40, False),
        judge("check's speed over callgrind_annotate's", round(annotate.clock / check.clock), 100, False),
        judge("check's memory over the file's size", round(check.megabytes * 1.048576 / megabytes, 2), 2, True),
        judge("two threads' speed over one's, on 8 files", round(one.clock / two.clock, 2), 1.5, False),
    ]
    for name, inputs in {"diff -j 1": 2, "normalize": 1}.items():
        results.append(judge(f"{name}: memory over the input", round(usual[name].megabytes * 1.048576 / megabytes / inputs, 2), 4, True))
    dense = data / "dense.gz"
    dense.write_bytes(gzip.compress(b"events: Ir\nfn=f\n" + b"1 1\n" * 65_000_000))
    used = measure([SAMEGRIND, "normalize", str(dense)], statuses=(0, 2))
    results.append(judge(f"MB for a gzip of {dense.stat().st_size // 1000} KB", round(used.megabytes), 1000, True))
    for name in ("check -j 1", "diff -j 1", "normalize"):
        results += [
            judge(f"{name}: tenfold time", round(large[name].clock / usual[name].clock, 1), 12, True),
            judge(f"{name}: tenfold memory", round(large[name].megabytes / usual[name].megabytes, 1), 12, True),
        ]
    return all(results)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
