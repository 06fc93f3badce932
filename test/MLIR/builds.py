"""Builds a function on tensors with Heddle, or with MLIR's own passes, and calls it."""

import ctypes
import re
import shutil
import subprocess
from array import array
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

CODES = {"f32": "f", "f64": "d", "i1": "B", "i8": "b", "i16": "h", "i32": "i", "i64": "q"}
PLAIN_PIPELINE = """builtin.module(
    func.func(tosa-to-linalg-named, tosa-to-linalg, tosa-to-arith, tosa-to-tensor,
              llvm-request-c-wrappers),
    convert-elementwise-to-linalg, canonicalize,
    one-shot-bufferize{bufferize-function-boundaries copy-before-write
                       function-boundary-type-conversion=identity-layout-map},
    convert-linalg-to-loops, expand-strided-metadata, lower-affine, convert-scf-to-cf,
    convert-math-to-llvm, convert-math-to-libm, arith-expand, convert-to-llvm,
    reconcile-unrealized-casts)"""


class MismatchError(Exception):
    pass


def run(*command: str | Path, text: str | None = None) -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=600)
    if done.returncode:
        raise MismatchError(
            f"{command[0]} ended with status {done.returncode}\n{done.stderr[:2000]}"
        )
    return done.stdout


@dataclass
class Tensor:
    shape: list[int]
    values: "array[Any]"

    def address(self) -> int:
        return self.values.buffer_info()[0]


@dataclass
class TensorType:
    sizes: list[str]
    code: str

    def shape(self, batch: int) -> list[int]:
        return [batch if size == "?" else int(size) for size in self.sizes]


def types_in(text: str) -> list[TensorType]:
    words = [each.split("x") for each in re.findall(r"tensor<(.*?)>", text)]
    return [TensorType(each[:-1], CODES[each[-1]]) for each in words]


def signature(source: Path) -> tuple[list[TensorType], list[TensorType]]:
    """The arguments and the results of the public function."""
    match = re.search(r"func\.func @main\((.*?)\)\s*->(.*?)\{", source.read_text(), re.DOTALL)
    if not match:
        raise MismatchError("there is no function @main")
    return types_in(match[1]), types_in(match[2])


def filled(shape: list[int], code: str) -> Tensor:
    """With bytes that make a NaN, so that an element that is never written shows."""
    return Tensor(shape, array(code, b"\xff" * (prod(shape) * array(code).itemsize)))


class PlainBuild:
    """Scalar loops in the source's order."""

    def __init__(self, source: Path) -> None:
        self.results = signature(source)[1]
        pipeline = re.sub(r"([,(])\s+", r"\1", PLAIN_PIPELINE)
        text = source.read_text().replace("@main", "@plain")
        code = run("mlir-opt", f"--pass-pipeline={pipeline}", text=text)
        library, folder = source.with_suffix(".plain.so"), run("llvm-config", "--libdir").strip()
        run(
            *("clang", "-w", "-shared", "-fPIC", "-o", library, "-xir", "-", "-lm"),
            *(f"-L{folder}", f"-Wl,-rpath,{folder}", "-lmlir_c_runner_utils"),
            text=run("mlir-translate", "--mlir-to-llvmir", text=code),
        )
        self.function = ctypes.CDLL(str(library))["_mlir_ciface_plain"]

    def __call__(self, arguments: list[Tensor]) -> list[Tensor]:
        # A memref is two pointers, an offset, its sizes and its strides.
        descriptors = []
        for each in arguments:
            strides = [prod(each.shape[at + 1 :]) for at in range(len(each.shape))]
            words = [each.address(), each.address(), 0, *each.shape, *strides]
            descriptors.append((ctypes.c_int64 * len(words))(*words))
        room = (ctypes.c_int64 * sum(3 + 2 * len(each.sizes) for each in self.results))()
        self.function(room, *descriptors)
        words, results = list(room), []
        for own in self.results:
            shape, values = words[3 : 3 + len(own.sizes)], array(own.code)
            start = words[1] + words[2] * values.itemsize
            values.frombytes(ctypes.string_at(start, prod(shape) * values.itemsize))
            results.append(Tensor(shape, values))
            del words[: 3 + 2 * len(shape)]
        return results


def assemble(source: Path, flags: list[str]) -> None:
    """Has ptxas, if it is installed, assemble the kernels that the emulator runs."""
    if not (ptxas := shutil.which("ptxas") or shutil.which("/usr/local/cuda/bin/ptxas")):
        return
    ptx = source.with_suffix(".ptx")
    flags = [each.replace("cuda-emulated", "cuda") for each in flags]
    run(
        "heddle",
        "compile",
        source,
        "-o",
        source.with_suffix(".cuda.so"),
        f"--ptx={ptx}",
        f"--header={source}.h",
        *flags,
    )
    for chip in ("sm_80", "sm_90"):
        run(ptxas, "-Werror", f"-arch={chip}", ptx, "-o", source.with_suffix(".cubin"))


class HeddleBuild:
    def __init__(self, source: Path, name: str, flags: list[str]) -> None:
        library = source.with_suffix(f".{name}.so")
        run("heddle", "compile", source, "-o", library, "--name=graph", *flags)
        if any("cuda-emulated" in each for each in flags):
            assemble(source, flags)
        self.library = ctypes.CDLL(str(library))
        self.library.graph_error.restype = ctypes.c_char_p

    def __call__(
        self, arguments: list[Tensor], like: list[Tensor], batch: int, threads: int
    ) -> list[Tensor]:
        results = [filled(each.shape, each.values.typecode) for each in like]
        pointers = [ctypes.c_void_p(each.address()) for each in arguments + results]
        if hasattr(self.library, "omp_set_num_threads"):
            self.library.omp_set_num_threads(threads)
        if status := self.library.graph_run(*pointers, ctypes.c_int64(batch)):
            raise MismatchError(self.library.graph_error(status).decode())
        # So that the next run finds nothing of this one in the workspace.
        self.library.graph_release()
        return results
