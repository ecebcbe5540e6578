"""profiler_wrapper.py FAULT VALGRIND-ARGUMENTS...

Runs the real Valgrind, then rewrites its profile as a sound profiler would have written it: one
block a function, in sorted order. Then it plants FAULT:

  sound      nothing
  split      main is written as two blocks
  split-some the same, for every third length of the output path
  order      the order of the blocks follows the length of the output path
  totals     totals: is off by one
  garbage    a line that is no part of the format
  truncate   the last line is missing
  codspeed   the dialect of CodSpeed's fork: kernel ids in thread:, pids in desc:, and cfni= markers
"""

import glob
import re
import subprocess
import sys


def read_part(text):
    """Returns the header, the records of each function, and the totals line."""
    header, body = re.split(r"(?<=\n)(?=ob=)", text, maxsplit=1)
    functions, state, record = {}, {}, ""
    for line in body.splitlines():
        key, _, value = line.partition("=")
        if key in ("ob", "fl", "fn"):
            state[key] = value
            state["file"] = state.get("fl")
        elif key in ("fi", "fe"):
            state["file"] = value
        elif line.startswith("totals:"):
            return header, functions, line
        elif line:
            record += line + "\n"
            if line[0].isdigit():
                function = (state["ob"], state["fl"], state["fn"])
                functions.setdefault(function, []).append((state["file"], record))
                record = ""
    raise ValueError("no totals")


def block(function, records, markers):
    text = "ob=%s\nfl=%s\nfn=%s\n" % function
    current = function[1]
    for file, record in records:
        if file != current:
            text += "%s=%s\n" % ("fe" if file == function[1] else "fi", file)
            if markers:
                text += "cfni=%s\n" % ("???" if file == function[1] else "inlined")
            current = file
        text += record
    return text + "\n"


def address_of(record):
    return int(record[1].splitlines()[-1].split()[0], 0), record


def with_kernel_ids(header, pid):
    def thread(match):
        return "thread: %d\ndesc: Spawned pid: %d" % (pid + 7 * (int(match[1]) - 1), pid + 1)

    return re.sub(r"^thread: (\d+)$", thread, header, flags=re.M)


def rewrite_part(text, fault, pattern, pid):
    header, functions, totals = read_part(text)
    if fault == "codspeed":
        header = with_kernel_ids(header, pid)
    blocks = [(key, sorted(functions[key], key=address_of)) for key in sorted(functions)]
    if fault == "split" or (fault == "split-some" and len(pattern) // 16 % 3 == 0):
        for key, records in list(blocks):
            if key[2] == "main":
                blocks.append((key, [records.pop()]))
    if fault == "order":
        turn = len(pattern) // 16 % len(blocks)
        blocks = blocks[turn:] + blocks[:turn]
    if fault == "totals":
        totals = "totals: %d" % (int(totals.split()[1]) + 1)
    if fault == "garbage":
        totals = "this is no line of a profile\n" + totals
    if fault == "truncate":
        totals = ""
    return header + "".join(block(*entry, fault == "codspeed") for entry in blocks) + totals + "\n"


def main():
    fault, *arguments = sys.argv[1:]
    plain = ["--compress-strings=no", "--compress-pos=no"]
    status = subprocess.run(["valgrind", *plain, *arguments], check=False).returncode
    for argument in arguments:
        if argument.startswith("--callgrind-out-file=") and "--instr-atstart=no" not in arguments:
            pattern = argument.partition("=")[2]
            for path in glob.glob(pattern.replace("%p", "*")):
                with open(path, encoding="latin-1") as file:
                    parts = re.findall(r".*?^totals:.*?\n", file.read(), re.S | re.M)
                pid = int(re.search(r"^pid: (\d+)", parts[0], re.M)[1]) if parts else 0
                with open(path, "w", encoding="latin-1") as file:
                    file.writelines(rewrite_part(part, fault, pattern, pid) for part in parts)
    return status


sys.exit(main())
