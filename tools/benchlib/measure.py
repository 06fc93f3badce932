"""Runs contenders in turns, checks their output and keeps the best time of each."""

import math
import os
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import BenchError
from .build import Builder
from .suite import Program, Suite, enters, reference_of, variant_of

TIMEOUT_SECONDS = 120
# A contender is stopped once it has taken this many times as long as the plain build.
PATIENCE = 50


@dataclass
class Result:
    seconds: dict[str, float] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)

    def ratio(self, contender: str, over: str = "plain") -> float | None:
        """How many times faster `contender` is, if both ran and were right."""
        if any(name in self.faults or name not in self.seconds for name in (contender, over)):
            return None
        return self.seconds[over] / self.seconds[contender]


@dataclass(frozen=True)
class Run:
    seconds: float
    stdout: str
    stderr: str
    fault: str | None = None


def run(command: Sequence[str | Path], threads: int, limit: float = TIMEOUT_SECONDS) -> Run:
    """Times a whole process, unless it prints "seconds N" on stderr to time itself."""
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads)}
    start = time.perf_counter()
    # With a timeout, communicate() would poll for the exit and blur the time.
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        watchdog = threading.Timer(limit, process.kill)
        watchdog.daemon = True
        watchdog.start()
        stdout, stderr = process.communicate()
        seconds = time.perf_counter() - start
        watchdog.cancel()
    if own_time := re.search(r"^seconds (\S+)$", stderr, re.MULTILINE):
        seconds = float(own_time[1])
    fault = f"status {process.returncode}" if process.returncode else None
    return Run(seconds, stdout, stderr, "too slow" if seconds > limit else fault)


def race(
    suite: Suite,
    program: Program,
    contenders: list[str],
    threads: int,
    repeats: int,
    arguments: Sequence[str] = (),
) -> Result:
    runs: dict[str, list[Run]] = {c: [] for c in contenders if enters(program, c)}

    def run_variant(variant: str, count: int) -> Run:
        limit = 1 + PATIENCE * runs["plain"][0].seconds if runs["plain"] else TIMEOUT_SECONDS
        return run([suite.executable(program, variant), *arguments], count, limit)

    for _ in range(repeats):
        for contender, done in runs.items():
            count = 1 if contender == "heddle-1" else threads
            if not any(one.fault for one in done):
                done.append(run_variant(variant_of(contender, threads), count))

    result = Result()
    for contender, done in runs.items():
        reference = reference_of(contender)
        expected = runs[reference][0] if reference in runs else run_variant(reference, 1)
        result.seconds[contender] = min(one.seconds for one in done)
        for one in done:
            if one.fault or one.stdout != expected.stdout:
                result.faults[contender] = one.fault or "WRONG"
    return result


def compile_time_ratio(builder: Builder, program: Program, repeats: int) -> float:
    """Heddle's time to compile and link, over plain Clang's."""
    best = {"plain": math.inf, "heddle": math.inf}
    for _ in range(repeats):
        for variant in best:
            done = run(builder.command(program, variant), 1)
            if done.fault:
                raise BenchError(f"compiling {program.source} failed:\n{done.stderr}")
            best[variant] = min(best[variant], done.seconds)
    return best["heddle"] / best["plain"]


def peak_mebibytes(executable: Path, threads: int) -> float | None:
    """Uses GNU time, because a child of this process would inherit this process's peak."""
    if not (gnu_time := shutil.which("time")):
        return None
    done = run([gnu_time, "-f", "%M", executable], threads)
    return None if done.fault else int(done.stderr.split()[-1]) / 1024
