"""Times compiled tensor graphs beside PyTorch, ONNX Runtime and IREE, and compares the results.

Each contender runs in a process of its own, in turns, so that no thread pool spins beside another.
"""

import argparse
import ctypes
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

import numpy as np

Arrays = list[np.ndarray]
Call = Callable[[], Arrays]


def read(path: Path) -> Arrays:
    return list(np.load(path).values())


def start_heddle(stem: Path, inputs: Arrays, _: int) -> Call:
    results = [np.empty_like(each) for each in read(stem.with_suffix(".out.npz"))]
    pointers = [each.ctypes.data_as(ctypes.c_void_p) for each in inputs + results]
    run = ctypes.CDLL(str(stem.with_suffix(".so"))).model_run

    def call() -> Arrays:
        if run(*pointers):
            raise RuntimeError("the call failed")
        return results

    return call


def start_pytorch(stem: Path, _: Arrays, threads: int) -> Call:
    import networks
    import torch

    torch.set_num_threads(threads)
    case = networks.make(stem.name)
    weights = [case.inputs[number].requires_grad_() for number in case.gradients]

    def call() -> Arrays:
        with torch.inference_mode(not weights):
            result = case.module(*case.inputs)
        gradients = torch.autograd.grad(result, weights) if weights else ()
        return [each.detach().numpy() for each in (result, *gradients)]

    return call


def start_onednn(stem: Path, _: Arrays, threads: int) -> Call:
    """Through PyTorch, with packed weights, and with oneDNN's own layouts between the layers."""
    import networks
    import torch
    from torch.utils import mkldnn

    torch.set_num_threads(threads)
    case = networks.make(stem.name)
    module = mkldnn.to_mkldnn(case.module.requires_grad_(False))
    return lambda: [module(case.inputs[0].to_mkldnn()).to_dense().detach().numpy()]


def start_onnxruntime(stem: Path, inputs: Arrays, threads: int) -> Call:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    model = onnxruntime.InferenceSession(str(stem.with_suffix(".onnx")), options)
    feed = {model.get_inputs()[0].name: inputs[0]}
    return lambda: model.run(None, feed)


def start_iree(stem: Path, inputs: Arrays, _: int) -> Call:
    from iree import runtime

    main = runtime.load_vm_flatbuffer_file(str(stem.with_suffix(".vmfb")), driver="local-task").main
    return lambda: [main(*inputs).to_host()]


CONTENDERS = {
    "heddle": start_heddle,
    "heddle-1": start_heddle,
    "pytorch": start_pytorch,
    "onnxruntime": start_onnxruntime,
    "iree": start_iree,
    "onednn": start_onednn,
}


def mebibytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(field + ":")[1].split()[0]) / 1024


def error_of(results: Arrays, stem: Path) -> float:
    wanted = read(stem.with_suffix(".out.npz"))
    # A gradient that is zero but for rounding, such as a key's bias's, has no scale of its own.
    floor = 1e-3 * max(float(np.abs(each).max()) for each in wanted[1:] or wanted)
    errors = [
        float(np.abs(got - each).max() / max(np.abs(each).max(), floor))
        for got, each in zip(results, wanted, strict=True)
    ]
    return float(np.max(errors))


def measure(contender: str, stem: Path, threads: int) -> dict[str, float]:
    """Memory is what the calls add to the resident set, at its peak."""
    call = CONTENDERS[contender](stem, read(stem.with_suffix(".in.npz")), threads)
    Path("/proc/self/clear_refs").write_text("5")
    before, times = mebibytes("VmRSS"), list[float]()
    while len(times) < 5 or sum(times) < 0.7:
        start = time.perf_counter()
        results = call()
        times.append(time.perf_counter() - start)
    memory = mebibytes("VmHWM") - before
    return {"ms": 1000 * min(times), "error": error_of(results, stem), "memory": memory}


def prepare(stem: Path, contenders: list[str]) -> None:
    """Makes the files that do not depend on Heddle, unless they are there."""
    import networks
    import torch

    if not stem.with_suffix(".out.npz").exists():
        case = networks.make(stem.name)
        case.export(stem.with_suffix(".mlir"))
        stem.with_suffix(".args").write_text(",".join(map(str, case.gradients)))
        np.savez(stem.with_suffix(".in.npz"), *(each.numpy() for each in case.inputs))
        np.savez(stem.with_suffix(".out.npz"), *start_pytorch(stem, [], 1)())
    if "onnxruntime" in contenders and not stem.with_suffix(".onnx").exists():
        case = networks.make(stem.name)
        torch.onnx.export(case.module, tuple(case.inputs), stem.with_suffix(".onnx"), verbose=False)
    if "iree" in contenders and not stem.with_suffix(".vmfb").exists():
        from iree import compiler

        compiler.compile_file(
            str(stem.with_suffix(".mlir")),
            output_file=str(stem.with_suffix(".vmfb")),
            target_backends=["llvm-cpu"],
            extra_args=["--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O2"],
        )


def build(folder: Path, stem: Path, library: Path, flags: list[str]) -> str:
    """Returns the plan's figures."""
    if gradients := stem.with_suffix(".args").read_text():
        flags = [*flags, "--grad-args=" + gradients]
    command = [f"{folder}/bin/heddle", "compile", f"{stem}.mlir", f"-o={library}"]
    return subprocess.check_output([*command, "--name=model", *flags], text=True)


def compare(stem: Path, options: argparse.Namespace) -> dict[str, float]:
    """Prints a line, and returns Heddle's speed over each other contender's."""
    trains = stem.name.endswith("-step")
    names = [name for name in options.contenders if not trains or name in list(CONTENDERS)[:3]]
    prepare(stem, names)
    start = time.perf_counter()
    plan = build(options.build_dir, stem, stem.with_suffix(".so"), options.flags.split())
    print(f"{stem.name}: compiled in {time.perf_counter() - start:.1f} s")
    if options.plans:
        print(re.sub(r"(?m)^(?=.)", "    ", plan), end="")
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in names}
    for _ in range(options.rounds):
        for name in names:
            threads = "1" if name == "heddle-1" else str(options.threads)
            answer = subprocess.check_output(
                [sys.executable, __file__, "--measure", name, str(stem), "-t", threads],
                env=os.environ | {"OMP_NUM_THREADS": threads},
            )
            runs[name].append(json.loads(answer))
    best = {name: min(own, key=lambda run: run["ms"]) for name, own in runs.items()}
    for name, run in best.items():
        print(f"  {name:12}{run['ms']:9.2f} ms{run['memory']:8.1f} MiB   error {run['error']:.0e}")
    return {name: run["ms"] / best[names[0]]["ms"] for name, run in best.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="from networks.py, or from torchvision")
    parser.add_argument("-c", "--contenders", default=",".join(list(CONTENDERS)[:-1]))
    parser.add_argument("-r", "--rounds", type=int, default=5)
    parser.add_argument("-t", "--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--build-dir", type=Path, default=os.getenv("HEDDLE_BUILD_DIR", "build"))
    parser.add_argument("--flags", default="", help="for heddle compile")
    parser.add_argument("--plans", action="store_true", help="show the plans' figures")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(options.measure, Path(options.names[0]), options.threads)))
        return
    import networks

    options.contenders = options.contenders.split(",")
    folder = options.build_dir.resolve() / "bench/tensors"
    folder.mkdir(parents=True, exist_ok=True)
    for group in [options.names] if options.names else [networks.INFERENCE, networks.TRAINING]:
        ratios = [compare(folder / name, options) for name in group]
        for name in options.contenders[1:]:
            if own := [each[name] for each in ratios if name in each]:
                print(f"speed over {name}, geometric mean: {geometric_mean(own):.2f}")


if __name__ == "__main__":
    main()
