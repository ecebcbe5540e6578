"""The binaries and addresses that `scripts/bench symbolize` measures. They are made once."""

import random
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from compare_symbolizers import code_ranges, output_of

PACKAGES = """
    libc6 libc6-dbg python3.11-minimal python3.11-dbg libpython3.11-minimal libpython3.11-stdlib
    librados2 librados2-dbg libboost-iostreams1.74.0 libboost-thread1.74.0 libibverbs1 librdmacm1
    libfmt9 libnl-3-200 libnl-route-3-200
""".split()

# Imports and uses much of the standard library, to reach much of the interpreter.
PYTHON_WORK = """
import ast, collections, copy, csv, datetime, decimal, difflib, dis, email.parser, fractions, heapq
import inspect, io, itertools, json, math, pickle, pprint, random, re, statistics, struct, textwrap
import tokenize, unicodedata, zlib, asyncio, argparse, logging, unittest, xml.etree.ElementTree as et
source = inspect.getsource(asyncio.base_events) + inspect.getsource(argparse)
tree = ast.parse(source); dis.dis(compile(tree, "x", "exec"), file=io.StringIO()); ast.unparse(tree)
words = collections.Counter(re.findall(r"\\w+", source))
for protocol in range(6): pickle.loads(pickle.dumps(words, protocol))
pprint.pformat(json.loads(json.dumps(words, indent=1))); copy.deepcopy(tree)
zlib.decompress(zlib.compress(source.encode("utf-16"))); textwrap.fill(source[:9999].title())
statistics.stdev(random.Random(1).gauss(0, 1) + i for i in range(99)); str(7**999 // 3**99)
et.tostring(et.fromstring("<a b='c'><d>e</d></a>")); datetime.date(2020, 1, 1).strftime("%c")
asyncio.run(asyncio.sleep(0)); sorted(itertools.permutations(range(5)), key=math.prod)
"""

# Sets up a client, reads its configuration and shuts it down. It never connects.
RADOS_WORK = """
import ctypes
rados, client = ctypes.CDLL("librados.so.2"), ctypes.c_void_p()
assert rados.rados_create(ctypes.byref(client), None) == 0
for key, value in [(b"debug_ms", b"1/5"), (b"log_to_stderr", b"false"), (b"client_mount_timeout", b"9"),
                   (b"fsid", b"12345678-1234-1234-1234-123456789abc"), (b"osd_max_object_size", b"1G")]:
    rados.rados_conf_set(client, key, value)
    rados.rados_conf_get(client, key, ctypes.create_string_buffer(99), 99)
with open("ceph.conf", "w") as file: file.write("[global]\\nms type = async\\n[client]\\nlog file =\\n")
rados.rados_conf_read_file(client, b"ceph.conf"); rados.rados_conf_parse_env(client, None)
rados.rados_shutdown(client)
"""


@dataclass
class Workload:
    name: str
    debug_file: Path
    addresses: Path
    large: bool


def unpack(folder: Path) -> Path:
    root = folder / "root"
    if not root.exists():
        subprocess.run(["apt-get", "download", "-qq", *PACKAGES], cwd=folder, check=True)
        for package in sorted(folder.glob("*.deb")):
            subprocess.run(["dpkg", "-x", package, folder / "unpacking"], check=True)
            package.unlink()
        (folder / "unpacking").rename(root)
    return root


def debug_file_of(root: Path, binary: Path) -> Path:
    build_id = re.findall(r"Build ID: (\w+)", output_of(["readelf", "-n", str(binary)]))[0]
    return root / f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"


def profiled_addresses(root: Path, script: str, binary: Path) -> list[int]:
    """Each address that ran in the binary, in the order of the profile."""
    libraries = root / "usr/lib/x86_64-linux-gnu"
    profile = root.parent / "profile"
    subprocess.run(
        ["valgrind", "-q", "--tool=callgrind", "--dump-instr=yes", "--compress-pos=no"]
        + ["--compress-strings=no", f"--callgrind-out-file={profile}"]
        + [str(root / "usr/bin/python3.11"), "-Bc", script],
        env={"PATH": "/usr/bin", "PYTHONHASHSEED": "0", "LD_LIBRARY_PATH": f"{libraries}:{libraries}/ceph:{root}/lib/x86_64-linux-gnu"},
        cwd=root.parent,
        check=True,
    )
    addresses: dict[int, None] = {}
    inside = False
    for line in profile.read_text(encoding="latin-1").splitlines():
        if line.startswith("ob="):
            inside = line == f"ob={binary}"
        elif inside and line.startswith("0x"):
            addresses[int(line.split()[0], 16)] = None
    return list(addresses)


def prepare(folder: Path) -> list[Workload]:
    folder.mkdir(parents=True, exist_ok=True)
    root = unpack(folder)
    workloads = []
    for name, path, script in [
        ("libc", "lib/x86_64-linux-gnu/libc.so.6", None),
        ("python3.11", "usr/bin/python3.11", PYTHON_WORK),
        ("libceph-common", "usr/lib/x86_64-linux-gnu/ceph/libceph-common.so.2", RADOS_WORK),
    ]:
        binary, listing = root / path, folder / f"{name}.addresses"
        if not listing.exists():
            if script is None:
                addresses = random.Random(1).choices(max(code_ranges(str(binary)), key=len), k=200_000)
            else:
                addresses = profiled_addresses(root, script, binary)
            listing.write_text("".join(f"{address:#x}\n" for address in addresses))
        workloads.append(Workload(name, debug_file_of(root, binary), listing, script is not None))
    return workloads
