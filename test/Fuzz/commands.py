"""Runs the compilers and programs of a search."""

import os
import resource
import shlex
import subprocess
from pathlib import Path

TIMEOUT_SECONDS = 600
# Unlike the timeout, this reaches the compiler behind the driver, and load does not trip it.
CPU_SECONDS = 60


class MismatchError(Exception):
    pass


def run(
    command: list[str],
    threads: int = 1,
    seconds: float = TIMEOUT_SECONDS,
    folder: Path | None = None,
) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads), "HEDDLE_STATS": "1"}
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=seconds,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS)),
    )
    if done.returncode != 0:
        raise MismatchError(
            f"{shlex.join(command)} ended with status {done.returncode} after "
            f"{done.stdout.splitlines()[-1:]}\n{done.stderr[:4000]}"
        )
    return done
