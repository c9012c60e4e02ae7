"""Time whole processes of datalint on synthetic inputs, and print a Markdown table.

"Word counts" is the wall time as a multiple of a plain Polars word count of the same text in Parquet. "Per byte" is the
wall time, less what Polars alone takes to read the file, for each byte of text, with check/labelled as 1.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import NamedTuple

from speed_cases import CASES, READERS, TEXT_BYTES, WORD_COUNT

HERE = Path(__file__).parent
BASELINE = "check/labelled"


class Usage(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    output: bytes


def timed(job, path):
    """This process stays small and imports no library, since a child's peak memory starts from its parent's."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as errors:
        names = {"path": str(path), "out": f"{scratch}/{path.name}"}
        command = job.startswith("datalint ")
        arguments = ["-m", *shlex.split(job)] if command else ["-c", job]
        start = time.perf_counter()
        line = [sys.executable, *(argument.format(**names) for argument in arguments)]
        with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=errors) as child:
            output, (_, status, usage) = child.stdout.read(), os.wait4(child.pid, 0)
        errors.seek(0)
        if os.waitstatus_to_exitcode(status) not in (0, int(command)):
            sys.exit(f"{job} failed on {path}:\n{errors.read()}")
        return Usage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


@cache
def typical(job, path, runs):
    """The run with the median wall time."""
    return sorted(timed(job, path) for _ in range(runs))[runs // 2]


def written(case, options):
    megabytes = f"{case.size * options.megabytes:g}"
    path = options.inputs / f"{case.kind}-{megabytes}" / f"plain.{case.format}"
    if not path.exists():
        subprocess.run(
            [sys.executable, HERE / "speed_inputs.py", case.kind, megabytes, path, *options.text], check=True
        )
    return path


def measured(case, options):
    """The job's usage, its bytes of text, the word count's seconds, and seconds per byte without decoding."""
    plain = (path := written(case, options)).with_name("plain.parquet")
    usage, size = typical(case.job, path, options.runs), int(typical(TEXT_BYTES, plain, 1).output)
    decoding = typical(f"import polars; polars.{READERS[case.format]}", path, options.runs).wall
    return usage, size, typical(WORD_COUNT, plain, options.runs).wall, (usage.wall - decoding) / size


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"The cases: {' '.join(CASES)}")
    parser.add_argument("cases", nargs="*", default=["*"], help="names or patterns, such as 'clean/*'")
    parser.add_argument("--megabytes", type=float, default=100, help="of text in an input of the usual size")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--text", nargs="+", default=[], help="Parquet files whose column `text` seeds the inputs")
    parser.add_argument("--inputs", type=Path, help="a folder that keeps the inputs for the next time")
    parser.add_argument("--guards", nargs=3, metavar=("MODEL", "CLEAN", "INPUTS"), help="also run guard_speed.py")
    options = parser.parse_args()
    if not (names := [name for name in CASES if any(fnmatch(name, pattern) for pattern in options.cases)]):
        parser.error("no case has such a name")
    with tempfile.TemporaryDirectory() as folder:
        options.inputs = options.inputs or Path(folder)
        print("| Case | Text, MB | Wall, s | CPU, s | Peak, MB | Word counts | Per byte |\n|---" + "|--:" * 6 + "|")
        for name in names:
            usage, size, floor, pace = measured(case := CASES[name], options)
            # Start-up is most of a small input's time.
            relative = f"{pace / measured(CASES[BASELINE], options)[-1]:.2f}" if case.size >= 1 else ""
            cells = f"{size / 1e6:.0f} | {usage.wall:.2f} | {usage.cpu:.2f} | {usage.megabytes:.0f}"
            print(f"| {name} | {cells} | {usage.wall / floor:.1f} | {relative} |", flush=True)
    if options.guards:
        subprocess.run([sys.executable, HERE / "guard_speed.py", *options.guards], check=True)


if __name__ == "__main__":
    main()
