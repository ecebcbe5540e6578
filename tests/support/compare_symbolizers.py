"""compare_symbolizers.py BINARY [ORACLE-BINARY]

Holds `samegrind symbolize` against llvm-symbolizer-19 at every address of the binary's code, or at
300,000 spread over it. LLVM reads ORACLE-BINARY, for forms of DWARF that it cannot read itself.
Prints the first differences, then "ADDRESSES WITH-LINES WITH-INLINES DIFFERENT".

The outermost name may be any ELF symbol that covers the address. Two differences are by design:
  - in a hole of the line table, samegrind gives the function's declaration;
  - without a line, LLVM gives a symbol's STT_FILE, and lets a symbol that has no size reach into
    the next section, so that it calls the whole PLT `_init`.
"""

import bisect
import re
import subprocess
import sys
from collections.abc import Iterator

Frames = list[tuple[str, str]]
LLVM = ["llvm-symbolizer-19", "--output-style=GNU", "-afi", "--no-demangle", "--no-debuginfod"]


def output_of(command: list[str], text: str = "") -> str:
    return subprocess.run(
        command, input=text, stdout=subprocess.PIPE, encoding="latin-1", check=True
    ).stdout


def answers(text: str) -> Iterator[tuple[int, Frames]]:
    for answer in re.split(r"^(?=0x[0-9a-f]+$)", text, flags=re.M)[1:]:
        address, *lines = answer.splitlines()
        places = [re.sub(r":(0|\?)( .*)?$", ":0", place) for place in lines[1::2]]
        yield int(address, 16), list(zip(lines[::2], places))


def code_ranges(binary: str) -> list[range]:
    sections = output_of(["readelf", "--sections", "--wide", binary])
    pattern = r"(?:PROGBITS|NOBITS) +(\w+) \w+ (\w+) \w+ +AX"
    return [range(int(a, 16), int(a, 16) + int(n, 16)) for a, n in re.findall(pattern, sections)]


class Symbols:
    def __init__(self, binary: str) -> None:
        self.extents: dict[str, list[range]] = {}
        table = output_of(["readelf", "--syms", "--wide", binary])
        rows = re.findall(r"\d+: (\w+) +(\w+) (?:FUNC|IFUNC|NOTYPE) +\w+ +\w+ +\d+ (\S+)", table)
        section_ends = {extent.stop for extent in code_ranges(binary)}
        starts = sorted({int(start, 16) for start, _, _ in rows} | section_ends | {2**64})
        for start, size, name in rows:
            first = int(start, 16)
            end = first + int(size, 0) if size != "0" else starts[bisect.bisect(starts, first)]
            for spelling in {name, name.partition("@")[0]}:
                self.extents.setdefault(spelling, []).append(range(first, end))

    def covers(self, name: str, address: int) -> bool:
        return any(address in extent for extent in self.extents.get(name, []))


def agree(address: int, ours: Frames, theirs: Frames, symbols: Symbols, holes: set[int]) -> bool:
    if ours == theirs:
        return True
    name, their_name = ours[-1][0], theirs[-1][0]
    no_line = len(theirs) == 1 and theirs[0][1].endswith(":0")
    if name != their_name and not symbols.covers(name, address):
        if not (name == "??" and no_line and not symbols.covers(their_name, address)):
            return False
    if no_line and (address in holes or ours[0][1] == "??:0" and "/" not in theirs[0][1]):
        return True
    return ours[:-1] == theirs[:-1] and ours[-1][1] == theirs[-1][1]


def compare(samegrind: str, binary: str, oracle: str, addresses: list[int]) -> list[int]:
    text = "".join(f"{address:#x}\n" for address in addresses)
    ours = list(answers(output_of([samegrind, "symbolize", "-e", binary], text)))
    theirs = list(answers(output_of([*LLVM, "--obj", oracle], text)))
    assert [a for a, _ in ours] == [a for a, _ in theirs] == addresses
    doubtful = [a for (a, x), (_, y) in zip(ours, theirs) if x != y and y[0][1].endswith(":0")]
    details = output_of(
        [samegrind, "symbolize", "--format=json", "-e", binary],
        "".join(f"{address:#x}\n" for address in doubtful),
    )
    holes = {a for a, line in zip(doubtful, details.splitlines()) if '"from_declaration"' in line}
    symbols = Symbols(oracle)
    different = 0
    for (address, mine), (_, other) in zip(ours, theirs):
        if not agree(address, mine, other, symbols, holes):
            different += 1
            if different <= 5:
                print(f"{address:#x}\n  ours {mine}\n  LLVM {other}")
    with_lines = sum(not frames[0][1].endswith(":0") for _, frames in ours)
    return [len(ours), with_lines, sum(len(frames) > 1 for _, frames in ours), different]


if __name__ == "__main__":
    ranges = code_ranges(sys.argv[-1])
    step = sum(map(len, ranges)) // 300_000 + 1
    spread = [address for extent in ranges for address in extent[::step]]
    print(*compare("samegrind", sys.argv[1], sys.argv[-1], spread))
