"""Compiles random programs with and without Heddle, and compares what they print.

`clang` and `heddle-cc` must be on the path. A program that fails is kept in the folder as
SEED.c, with its flags on the first line; the message names the kernels that went wrong.
"""

import argparse
import os
import re
import resource
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

import flows
import kernels as loops
import nests

INPUTS = Path(__file__).resolve().parent / "Inputs"
INCLUDES = [f"-I{INPUTS}", f"-I{INPUTS.parents[2] / 'include'}"]
FAMILIES = {"loops": loops.program, "flows": flows.program, "nests": nests.program}
TIMEOUT_SECONDS = 600
# Unlike the timeout, this reaches the compiler behind the driver, and load does not trip it.
CPU_SECONDS = 60
RAN_IN_PARALLEL = re.compile(r"\b(kernel\d+)\S* kind=(\w+) parallel=[1-9]")
WRAP = "-Wl,--wrap=heddle_run_loop,--wrap=heddle_run_graph"
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


class MismatchError(Exception):
    pass


def run(command: list[str], threads: int = 1) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads), "HEDDLE_STATS": "1"}
    done = subprocess.run(
        command,
        env=environment,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS)),
    )
    if done.returncode != 0:
        raise MismatchError(
            f"{shlex.join(command)} ended with status {done.returncode} after "
            f"{done.stdout.splitlines()[-1:]}\n{done.stderr[:4000]}"
        )
    return done


def random_flags(random: Random) -> list[str]:
    flags = [random.choice(["-O1", "-O2", "-O2", "-O3", "-O3", "-Os"])]
    extras = ["-g", "-fno-strict-aliasing", "-fwrapv", "-fno-math-errno", "-fno-unroll-loops"]
    return flags + [flag for flag in extras if random.random() < 0.25]


def build_harness(folder: Path) -> None:
    for name in ("harness", "disorder"):
        source = str(INPUTS / f"{name}.c")
        run(["clang", "-O2", *INCLUDES, "-c", source, "-o", str(folder / f"{name}.o")])


def check(seed: int, options: argparse.Namespace) -> Counter[str]:
    """Returns how many kernels ran in parallel: at all, and by kind of region."""
    random = Random(seed)
    flags = random_flags(random) + options.flags
    mode = random.choice(["lanes", "lanes", "lanes", "tasks"])
    target = []
    if options.family == "nests":
        target = random.choice([[], ["-march=native"]])
        flags += target + random.choice([[], *[["-mllvm", "-heddle-tiles=always"]] * 4])
    source, binary = options.folder / f"{seed}.c", str(options.folder / "program")
    program = FAMILIES[options.family](seed, options.kernels)
    source.write_text(f"// {shlex.join(flags)}\n{program}")
    common = ["-w", *INCLUDES, str(source), str(options.folder / "harness.o"), "-lm", "-o", binary]

    # The result does not depend on the flags, and optimizing would double the time.
    plain = ["-O0", *target, *(SANITIZERS if options.sanitize else [])]
    run(["clang", *plain, *common])
    expected = run([binary]).stdout.splitlines()

    forced = ["-mllvm", "-heddle-force", "-mllvm", f"-heddle-emit={mode}"]
    forced += [str(options.folder / "disorder.o"), WRAP]
    run(["heddle-cc", *flags, "-fverify-intermediate-code", *forced, *common])
    parallel: set[tuple[str, str]] = set()
    for threads in (2, 7):
        done = run([binary], threads)
        wrong = {line.split()[0] for line in set(expected) ^ set(done.stdout.splitlines())}
        if wrong:
            raise MismatchError(f"{' '.join(sorted(wrong))} differ at {threads} threads ({mode})")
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
    add("--least-share", type=float, default=0, help="of kernels that must have run in parallel")
    options = parser.parse_args()

    options.folder.mkdir(parents=True, exist_ok=True)
    build_harness(options.folder)
    parallel: Counter[str] = Counter()
    failures = 0
    for seed in range(options.seed, options.seed + options.programs):
        try:
            parallel += check(seed, options)
        except (MismatchError, subprocess.TimeoutExpired) as error:
            print(f"error: {options.folder / f'{seed}.c'}: {error}", flush=True)
            failures += 1

    kernels = (options.programs - failures) * options.kernels
    print(
        f"{kernels} kernels agree; {parallel['any']} ran in parallel: "
        f"{parallel['loop']} with a loop, {parallel['graph']} with a graph, "
        f"{parallel['flow']} with a flow, {parallel['nest']} with a nest"
    )
    if parallel["any"] < options.least_share * kernels:
        print("error: too few kernels ran in parallel")
        return 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
