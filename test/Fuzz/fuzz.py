"""Compiles random programs with and without Heddle, and compares what they print.

`clang` and `heddle-cc` must be on the path. A program that fails is kept in the folder as
SEED.c or SEED.cpp, with its flags on the first line; the message names the kernels that went
wrong.
"""

import argparse
import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

import flows
import kernels as loops
import nests
import objects
import pipelines
from commands import MismatchError, run

INPUTS = Path(__file__).resolve().parent / "Inputs"
INCLUDES = [f"-I{INPUTS}", f"-I{INPUTS.parents[2] / 'include'}"]
FAMILIES = {
    "loops": loops.program,
    "flows": flows.program,
    "nests": nests.program,
    "objects": objects.program,
    "pipelines": pipelines.program,
}
KINDS = ["loop", "graph", "flow", "nest", "pipeline"]
RAN_IN_PARALLEL = re.compile(r"\b(kernel\d+).* kind=(\w+) parallel=[1-9]")
WRAP = "-Wl,--wrap=heddle_run_loop,--wrap=heddle_run_graph"
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def random_flags(random: Random) -> list[str]:
    flags = [random.choice(["-O1", "-O2", "-O2", "-O3", "-O3", "-Os"])]
    extras = ["-g", "-fno-strict-aliasing", "-fwrapv", "-fno-math-errno", "-fno-unroll-loops"]
    return flags + [flag for flag in extras if random.random() < 0.25]


def build_harness(folder: Path, drop_guards: bool) -> None:
    flags = [*INCLUDES, f"-DDROP_GUARDS={int(drop_guards)}"]
    for name in ("harness", "disorder"):
        source = str(INPUTS / f"{name}.c")
        run(["clang", "-O2", *flags, "-c", source, "-o", str(folder / f"{name}.o")])


def source_of(seed: int, options: argparse.Namespace) -> Path:
    return Path(options.folder, f"{seed}.cpp" if options.family == "objects" else f"{seed}.c")


def differences(expected: str, found: str) -> list[str]:
    """The kernels whose lines are not the same, in the same order."""
    lines: dict[str, tuple[list[str], list[str]]] = {}
    for side, text in enumerate([expected, found]):
        for line in text.splitlines():
            lines.setdefault(line.partition(" ")[0], ([], []))[side].append(line)
    return [kernel for kernel, (first, second) in lines.items() if first != second]


def check(seed: int, options: argparse.Namespace) -> Counter[str]:
    """Returns how many kernels ran in parallel: at all, and by kind of region."""
    random = Random(seed)
    flags = random_flags(random) + options.flags
    mode = random.choice(["lanes", "lanes", "lanes", "tasks"])
    target = []
    if options.family == "nests":
        target = random.choice([[], ["-march=native"]])
        flags += target + random.choice([[], *[["-mllvm", "-heddle-tiles=always"]] * 4])
    is_cxx = options.family == "objects"
    if options.family == "pipelines":
        flags = [flag for flag in flags if flag != "-fno-math-errno"]
    source, binary = source_of(seed, options), str(options.folder / "program")
    program = FAMILIES[options.family](seed, options.kernels)
    source.write_text(f"// {shlex.join(flags)}\n{program}")
    common = ["-w", *INCLUDES, str(source), str(options.folder / "harness.o"), "-lm", "-o", binary]

    # The result does not depend on the flags, and optimizing would double the time.
    plain = ["-O0", *target, *(SANITIZERS if options.sanitize else [])]
    run(["clang++" if is_cxx else "clang", *plain, *common])
    expected = run([binary]).stdout

    forced = ["-mllvm", "-heddle-force", "-mllvm", f"-heddle-emit={mode}"]
    forced += [str(options.folder / "disorder.o"), WRAP]
    compiler = "heddle-c++" if is_cxx else "heddle-cc"
    run([compiler, *flags, "-fverify-intermediate-code", *forced, *common])
    parallel: set[tuple[str, str]] = set()
    for threads in (2, 7):
        done = run([binary], threads)
        if wrong := differences(expected, done.stdout):
            raise MismatchError(f"{' '.join(wrong)} differ at {threads} threads ({mode})")
        parallel.update(RAN_IN_PARALLEL.findall(done.stderr))
    source.unlink()
    return Counter([kind for _, kind in parallel] + ["any" for _ in dict(parallel)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="for the programs")
    add("--seed", type=int, default=1, help="of the first program")
    add("--family", choices=FAMILIES, default="loops", help="of kernels")
    add("--programs", type=int, default=10)
    add("--kernels", type=int, default=40, help="in each program")
    add("--flags", type=shlex.split, default=[], help="for Heddle's build")
    add("--sanitize", action="store_true", help="check the generator: compare with ASan and UBSan")
    add("--drop-guards", action="store_true", help="check the generator: loops ignore their guards")
    add("--least-share", type=float, default=0, help="of kernels that must have run in parallel")
    options = parser.parse_args()

    options.folder.mkdir(parents=True, exist_ok=True)
    build_harness(options.folder, options.drop_guards)
    parallel: Counter[str] = Counter()
    failures = 0
    for seed in range(options.seed, options.seed + options.programs):
        try:
            parallel += check(seed, options)
        except (MismatchError, subprocess.TimeoutExpired) as error:
            print(f"error: {source_of(seed, options)}: {error}", flush=True)
            failures += 1

    kernels = (options.programs - failures) * options.kernels
    by_kind = ", ".join(f"{parallel[kind]} with a {kind}" for kind in KINDS)
    print(f"{kernels} kernels agree; {parallel['any']} ran in parallel: {by_kind}")
    if parallel["any"] < options.least_share * kernels:
        print("error: too few kernels ran in parallel")
        return 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
