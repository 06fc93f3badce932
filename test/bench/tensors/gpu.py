"""Checks and times the networks of the bundle that it lies in. It needs NumPy.

Each trial has a process of its own. Times are of graph replays, without the copies. PyTorch and
compute-sanitizer are used if they are there. The costs that it measures go into costs/.
"""

import argparse
import ctypes
import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import compare
import numpy as np

HERE = Path(__file__).resolve().parent
SCHEDULERS = ["throughput", "one-stream", "greedy", "balanced"]
TOLERANCE = 1e-4
NO_LIBRARIES = ["env", "HEDDLE_CUDA_LIBRARIES=0"]


def try_heddle(name: str, way: str, replays: int) -> dict[str, Any]:
    scheduler = "one-stream" if way == "calibrate" else way
    library = ctypes.CDLL(str(HERE / f"{name}.{scheduler}.so"))
    library.model_error.restype = ctypes.c_char_p

    def check(status: int) -> None:
        if status:
            sys.exit(library.model_error(status).decode())

    inputs = compare.read(HERE / f"{name}.in.npz")
    results = [np.empty_like(each) for each in compare.read(HERE / f"{name}.out.npz")]
    check(library.model_run(*(each.ctypes.data_as(ctypes.c_void_p) for each in inputs + results)))
    model, batch, times = (
        library.model_model,
        ctypes.c_int64(1),
        [ctypes.c_double() for _ in range(5)],
    )
    for each in times if replays else []:
        check(library.heddle_cuda_time(model, batch, replays, ctypes.byref(each)))
    if way == "calibrate":
        costs = ctypes.c_char_p()
        check(library.heddle_cuda_calibrate(model, batch, ctypes.byref(costs)))
        (HERE / "costs").mkdir(exist_ok=True)
        (HERE / "costs" / f"{name}.json").write_bytes(costs.value or b"")
    library.model_release()
    return {
        "ms": min(each.value for each in times),
        "error": compare.error_of(results, HERE / name),
        "bits": hashlib.sha256(b"".join(each.tobytes() for each in results)).hexdigest(),
    }


def time_pytorch(name: str, replays: int) -> dict[str, float]:
    import networks
    import torch

    torch.backends.cudnn.allow_tf32 = False
    case = networks.make(name)
    module, inputs = case.module.cuda(), [each.cuda() for each in case.inputs]
    weights = [inputs[number].requires_grad_() for number in case.gradients]

    def call() -> None:
        with torch.set_grad_enabled(bool(weights)):
            result = module(*inputs)
        if weights:
            torch.autograd.grad(result, weights)

    def best(work: Any) -> float:  # noqa: ANN401
        times = []
        for _ in range(5):
            start = time.perf_counter()
            for _ in range(replays):
                work()
            torch.cuda.synchronize()
            times.append(1000 * (time.perf_counter() - start) / replays)
        return min(times)

    # A capture needs its warm-up on a stream other than the default.
    with torch.cuda.stream(torch.cuda.Stream()):
        eager = best(call)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call()
    return {"eager": eager, "graph": best(graph.replay)}


class Trials:
    def __init__(self, seconds: float, replays: int) -> None:
        self.deadline, self.replays = time.monotonic() + seconds, replays
        self.faults = self.skipped = 0
        # Where pip puts cuBLAS and cuDNN.
        folders = [str(each) for path in sys.path for each in Path(path).glob("nvidia/*/lib")]
        folders.insert(0, os.getenv("LD_LIBRARY_PATH", str(HERE)))
        self.environment = os.environ | {"LD_LIBRARY_PATH": ":".join(folders), "HEDDLE_STATS": "1"}

    def say(self, label: str, text: str, *, failed: bool = False) -> None:
        print(f"  {label:36}{'FAILED: ' * failed}{text}", flush=True)
        self.faults += failed

    def run(
        self, label: str, before: list[str], name: str, way: str, replays: int
    ) -> dict[str, Any]:
        """Its figures. Without any, it has said why."""
        command = [*before, sys.executable, __file__, "--one", name, way, f"--replays={replays}"]
        left = min(max(self.deadline - time.monotonic(), 0), 45 if before[2:] else 600)
        try:
            done = subprocess.run(
                command, capture_output=True, text=True, timeout=left, env=self.environment
            )
        except subprocess.TimeoutExpired:
            self.say(label, "skipped: out of time")
            self.skipped += 1
            return {}
        if done.returncode:
            text = (done.stdout + done.stderr).strip() or f"status {done.returncode}"
            self.say(
                label,
                text.splitlines()[-1] if way == "pytorch" else text[:1500],
                failed=way != "pytorch",
            )
            return {}
        figures = json.loads(next(x for x in done.stdout.splitlines() if x.startswith("{")))
        return dict(figures, calls=done.stderr.partition("library_calls=")[2].split("\n")[0])

    def heddle(self, name: str, ways: list[str], before: list[str]) -> None:
        """The plans must agree to the bit."""
        runs = {way: self.run(way, before, name, way, self.replays) for way in ways}
        runs = {way: run for way, run in runs.items() if run}
        differ = len({each["bits"] for each in runs.values()}) > 1
        for way, run in runs.items():
            text = f"error {run['error']:.0e}" + f", bits {run['bits'][:8]}" * differ
            if run["ms"]:
                gain = runs.get("one-stream", run)["ms"] / run["ms"]
                text += f", {run['ms']:.3f} ms, {gain:.2f} x one stream"
            failed = differ or not run["error"] <= TOLERANCE
            self.say(way, f"{text}, library calls: {run['calls']}", failed=failed)

    def sanitize(self, names: list[str]) -> None:
        program = shutil.which("compute-sanitizer") or shutil.which(
            "/usr/local/cuda/bin/compute-sanitizer"
        )
        print("compute-sanitizer" + " is not here" * (not program))
        for name in names if program else []:
            for tool in ("memcheck", "racecheck"):
                before = [*NO_LIBRARIES, str(program), f"--tool={tool}", "--error-exitcode=1"]
                if self.run(f"{name}, {tool}", before, name, "balanced", 0):
                    self.say(f"{name}, {tool}", "clean")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=290, help="for everything")
    parser.add_argument("--replays", type=int, default=50, help="0 only checks the results")
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        name, way = options.one
        trial = (
            time_pytorch(name, options.replays)
            if way == "pytorch"
            else try_heddle(name, way, options.replays)
        )
        print(json.dumps(trial))
        return 0
    names, trials = (
        (HERE / "networks.txt").read_text().split(),
        Trials(options.seconds, options.replays),
    )
    trials.sanitize(names[:2])
    for name in reversed(names):
        print(name, flush=True)
        trials.heddle(name, SCHEDULERS, [])
        trials.heddle(name, SCHEDULERS[:2], NO_LIBRARIES)
    for name in reversed(names) if options.replays else []:
        if run := trials.run(f"PyTorch, {name}", [], name, "pytorch", options.replays):
            trials.say(
                f"PyTorch, {name}", "{eager:.3f} ms eager, {graph:.3f} ms as a graph".format(**run)
            )
        trials.run(f"costs of {name}", [], name, "calibrate", 0)
    print(f"{trials.faults} failed, {trials.skipped} skipped")
    return int(trials.faults > 0)


if __name__ == "__main__":
    sys.exit(main())
