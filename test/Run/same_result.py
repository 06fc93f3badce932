"""Checks that a program behaves the same when Heddle compiles it.

It is built plain, in both emit modes with profit ignored, and again under ThreadSanitizer. Output
and exit status must agree at 1, 2 and 7 threads. Functions defined with one of run.h's marks must
also have run as the mark says.
"""

import argparse
import difflib
import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

TIMEOUT_SECONDS = 120
KINDS = {"": "loop", "_CALLS": "graph", "_PIPELINE": "pipeline", "_FLOW": "flow", "_NEST": "nest"}
MARK = re.compile(r"^(?:extern \"C\" )?(PARALLEL|SERIAL)(_[A-Z]+)?\b[^(;]*?(\w+)\(", re.MULTILINE)
STATISTIC = re.compile(r"heddle: (.*) kind=(\w+) parallel=(\d+)")


class CheckError(Exception):
    pass


@dataclass(frozen=True)
class Build:
    name: str
    flags: list[str]
    threads: list[int]
    checks_marks: bool = True


@dataclass(frozen=True)
class Outcome:
    text: list[str]  # stdout, stderr without Heddle's statistics, and the exit status
    parallel_runs: Counter[tuple[str, str]]  # by function and kind of region


def heddle_builds(options: argparse.Namespace) -> list[Build]:
    if options.unforced:
        return [Build("default", [], [1, 2, 7])]
    builds = [Build("default", [], [2], checks_marks=False)]
    forced = ["-mllvm", "-heddle-force"]
    if options.tiles == "always":
        builds.append(Build("sized", forced, [1, 2, 7], checks_marks=False))
    forced = [*forced, "-mllvm", f"-heddle-tiles={options.tiles}"]
    for mode in ("lanes", "tasks"):
        flags = [*forced, "-mllvm", f"-heddle-emit={mode}"]
        builds.append(Build(mode, flags, [1, 2, 7]))
        if not options.no_tsan:
            builds.append(Build(f"{mode}-tsan", [*flags, "-fsanitize=thread", "-g"], [2, 7]))
    return builds


def compile_program(options: argparse.Namespace, build: Build) -> Path:
    c_compiler, cxx_compiler = (
        ("clang", "clang++") if build.name == "plain" else ("heddle-cc", "heddle-c++")
    )
    compiler = c_compiler if options.source.suffix == ".c" else cxx_compiler
    program = Path(f"{options.output}.{build.name}")
    common = [compiler, "-O2", "-fverify-intermediate-code", *build.flags, str(options.source)]
    common += ["-lm", *options.flags]
    commands = [[*common, "-o", str(program)]]
    if options.library:
        commands.append([*common, "-DLIBRARY", "-shared", "-fPIC", "-o", f"{program}.so"])
    for command in commands:
        if subprocess.run(command, timeout=TIMEOUT_SECONDS).returncode != 0:
            raise CheckError(f"this failed: {shlex.join(command)}")
    return program


def function_name(region: str) -> str:
    """`scale` for "a.cpp:3 void ns::scale<int>(int*)" and for a clone such as "scale.1"."""
    signature = region.replace("(anonymous namespace)", "")
    name = re.split(r"[(<]", signature)[0].split()[-1]
    return name.split("::")[-1].split(".")[0]


def run(options: argparse.Namespace, command: list[str], threads: int) -> Outcome:
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads), "HEDDLE_STATS": "1"}
    if command[0].endswith("-tsan"):
        environment["OMP_TOOL_LIBRARIES"] = options.archer
        environment["TSAN_OPTIONS"] = "ignore_noninstrumented_modules=1 die_after_fork=0"
        environment["TSAN_OPTIONS"] += " atexit_sleep_ms=0"
    done = subprocess.run(
        command,
        env=environment,
        capture_output=True,
        errors="backslashreplace",
        timeout=TIMEOUT_SECONDS,
    )
    text = done.stdout.splitlines()
    parallel_runs: Counter[tuple[str, str]] = Counter()
    for line in done.stderr.splitlines():
        if not line.startswith("heddle: "):
            text.append(f"stderr: {line}")
        elif found := STATISTIC.match(line):
            parallel_runs[function_name(found[1]), found[2]] += int(found[3])
    return Outcome([*text, f"exit status {done.returncode}"], parallel_runs)


def broken_marks(source: str, parallel_runs: Counter[tuple[str, str]], threads: int) -> list[str]:
    problems = []
    for mark, suffix, function in MARK.findall(source):
        count = parallel_runs[function, KINDS[suffix]]
        if mark == "SERIAL" and count > 0:
            problems.append(f"{function} is marked {mark}{suffix}, but ran in parallel")
        if mark == "PARALLEL" and count == 0 and threads > 1:
            problems.append(f"{function} is marked {mark}{suffix}, but never ran in parallel")
    return problems


def check(options: argparse.Namespace) -> dict[str, list[str]]:
    """Each problem found, with the builds and thread counts that showed it."""
    scenarios = [shlex.split(arguments) for arguments in options.run or [""]]
    program = compile_program(options, Build("plain", [], [1]))
    expected = [run(options, [str(program), *arguments], 1).text for arguments in scenarios]
    if any(len(text) == 1 or text[-1].startswith("exit status -") for text in expected):
        raise CheckError(f"{program} crashed or printed nothing: {expected}")

    problems: dict[str, list[str]] = {}
    for build in heddle_builds(options):
        program = compile_program(options, build)
        for threads in build.threads:
            found = []
            parallel_runs: Counter[tuple[str, str]] = Counter()
            for arguments, wanted in zip(scenarios, expected, strict=True):
                outcome = run(options, [str(program), *arguments], threads)
                parallel_runs += outcome.parallel_runs
                if outcome.text != wanted:
                    difference = list(difflib.unified_diff(wanted, outcome.text, n=0, lineterm=""))
                    found.append("\n".join([f"the result differs {arguments}", *difference[2:60]]))
            if build.checks_marks:
                found += broken_marks(options.source.read_text(), parallel_runs, threads)
            for problem in found:
                problems.setdefault(problem, []).append(f"{build.name}/{threads}")
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("source", type=Path)
    add("output", help="the prefix of the executables")
    add("--archer", required=True, help="the path of libarcher.so")
    add("--flags", type=shlex.split, default=[], help="for every compiler")
    add("--run", action="append", metavar="ARGUMENTS", help="run once with each of these")
    add("--library", action="store_true", help="also build PROGRAM.so, with -DLIBRARY")
    add("--unforced", action="store_true", help="check only the default build, profit test and all")
    add("--tiles", default="auto", help="-heddle-tiles, for the builds that check marks")
    add("--no-tsan", action="store_true", help="leave out the ThreadSanitizer builds")
    try:
        problems = check(parser.parse_args())
    except (CheckError, subprocess.TimeoutExpired) as error:
        print(f"error: {error}")
        return 1
    for problem, places in problems.items():
        print(f"error: [{' '.join(places)}] {problem}")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
