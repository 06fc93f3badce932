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


def try_heddle(name: str, scheduler: str, replays: int) -> dict[str, Any]:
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
    if replays and scheduler == "one-stream" and "HEDDLE_CUDA_LIBRARIES" not in os.environ:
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
    return {"eager": eager, "as a graph": best(graph.replay)}


class Trials:
    def __init__(self, seconds: float, replays: int) -> None:
        self.deadline, self.replays, self.faults = time.monotonic() + seconds, replays, 0

    def run(self, name: str, way: str, before: list[str], replays: int) -> dict[str, Any] | str:
        """Its figures, or why it has none."""
        command = [*before, sys.executable, __file__, "--one", name, way, f"--replays={replays}"]
        left = self.deadline - time.monotonic()
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=max(left, 0))
        except subprocess.TimeoutExpired:
            return "out of time"
        if done.returncode:
            return (done.stdout + done.stderr).strip()[-600:] or f"status {done.returncode}"
        return dict(json.loads(next(x for x in done.stdout.splitlines() if x.startswith("{"))))

    def fault(self, label: str, text: str) -> None:
        print(f"  {label:28}FAILED: {text}", flush=True)
        self.faults += 1

    def heddle(self, name: str, ways: list[str], before: list[str]) -> None:
        """The plans must agree to the bit."""
        runs = {way: self.run(name, way, before, self.replays) for way in ways}
        good = {way: run for way, run in runs.items() if not isinstance(run, str)}
        for way, run in runs.items():
            label = way + ", no libraries" * bool(before)
            if isinstance(run, str):
                self.fault(label, run)
            elif not run["error"] <= TOLERANCE or len({each["bits"] for each in good.values()}) > 1:
                self.fault(label, f"error {run['error']:.0e}, bits {run['bits'][:8]}")
            else:
                gain = good.get("one-stream", run)["ms"] / run["ms"] if run["ms"] else 1
                speed = f", {run['ms']:.3f} ms, {gain:.2f} x one stream" * bool(self.replays)
                print(f"  {label:28}error {run['error']:.0e}{speed}", flush=True)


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
    for name in names:
        print(name, flush=True)
        trials.heddle(name, SCHEDULERS, [])
        trials.heddle(name, SCHEDULERS[:2], ["env", "HEDDLE_CUDA_LIBRARIES=0"])
    sanitizer = shutil.which("compute-sanitizer")
    print("compute-sanitizer" + " is not here" * (not sanitizer))
    for name in names[:2] if sanitizer else []:
        for tool in ("memcheck", "racecheck"):
            before = [str(sanitizer), f"--tool={tool}", "--error-exitcode=1"]
            if isinstance(run := trials.run(name, "balanced", before, 0), str):
                trials.fault(f"{name}, {tool} ", run)
            else:
                print(f"  {name}, {tool}: clean", flush=True)
    for name in reversed(names) if options.replays else []:
        run = trials.run(name, "pytorch", [], options.replays)
        text = (
            run.splitlines()[-1]
            if isinstance(run, str)
            else ", ".join(f"{ms:.3f} ms {way}" for way, ms in run.items())
        )
        print(f"PyTorch, {name}: {text}", flush=True)
    print(f"{trials.faults} failed")
    return int(trials.faults > 0)


if __name__ == "__main__":
    sys.exit(main())
