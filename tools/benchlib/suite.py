"""The programs, the contenders, and where their executables lie."""

import re
import shutil
from ctypes.util import find_library
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from . import BenchError

CONTENDERS = ["plain", "heddle", "heddle-1", "openmp", "polly", "gcc", "openblas"]


@dataclass(frozen=True)
class Program:
    """One file, or a folder of files that are linked together."""

    group: str
    source: Path

    @property
    def name(self) -> str:
        return self.source.stem

    @property
    def files(self) -> list[Path]:
        """All that belongs to it: sources, twins, headers and flags."""
        if self.source.is_dir():
            return sorted(self.source.iterdir())
        return sorted(self.source.parent.glob(f"{self.name}.*"))

    @property
    def sources(self) -> list[Path]:
        """With main last, after the Fortran modules that it uses."""
        return sorted(filter(is_source, self.files), key=lambda path: path.stem == "main")

    @property
    def language(self) -> str:
        return self.sources[-1].suffix

    @property
    def library(self) -> Path | None:
        """NAME.binary.c stands for a library whose code no contender sees."""
        return next((path for path in self.files if path.suffixes == [".binary", ".c"]), None)

    @property
    def blas_peer(self) -> Path:
        """Does the job of each program in its group with a call to OpenBLAS."""
        return self.source.with_name("peer.blas.c")

    @property
    def flags(self) -> list[str]:
        path = self.source / "flags.txt"
        return path.read_text().split() if path.exists() else []

    @property
    def openmp_sources(self) -> list[Path]:
        """Each source, or its twin NAME.omp.c if it has one; none if there is no directive."""
        twins = [path.with_suffix(".omp" + path.suffix) for path in self.sources]
        chosen = [t if t.exists() else path for t, path in zip(twins, self.sources, strict=True)]
        has_directive = any(re.search(r"(pragma |!\$)omp", path.read_text()) for path in chosen)
        return chosen if has_directive else []


def is_source(path: Path) -> bool:
    return path.suffixes in ([".c"], [".cpp"], [".f90"])


@dataclass(frozen=True)
class Suite:
    """Each folder of `sources` is a group, and each source file or folder in it a program."""

    sources: Path
    executables: Path

    @property
    def sweep(self) -> Program:
        return Program("sweep", self.sources / "sweep.c")

    def select(self, patterns: list[str]) -> list[Program]:
        """The programs whose name or group matches a pattern; all, given none."""
        programs = [
            Program(source.parent.name, source)
            for source in sorted(self.sources.glob("*/*"))
            if is_source(source) or source.is_dir()
        ]
        if self.sweep.source.exists():
            programs.append(self.sweep)

        def matches(program: Program, pattern: str) -> bool:
            return fnmatch(program.name, pattern) or fnmatch(program.group, pattern)

        for pattern in patterns:
            if not any(matches(program, pattern) for program in programs):
                raise BenchError(f"no program or group matches '{pattern}'; see --list")
        return [p for p in programs if any(matches(p, pattern) for pattern in patterns or ["*"])]

    def executable(self, program: Program, variant: str) -> Path:
        return self.executables / program.group / f"{program.name}.{variant}"


def variant_of(contender: str, threads: int) -> str:
    """The build that a contender runs. GCC fixes its thread count when it compiles."""
    return {"heddle-1": "heddle", "gcc": f"gcc-{threads}"}.get(contender, contender)


def reference_of(contender: str) -> str:
    """The build whose output a contender must match. GCC fuses other multiplications."""
    return "gcc-1" if contender == "gcc" else "plain"


def enters(program: Program, contender: str) -> bool:
    if program.group == "sweep":
        return contender in ("plain", "heddle", "openmp")
    if contender == "openblas":
        return program.blas_peer.exists() and find_library("openblas") is not None
    if program.language == ".f90" and contender in ("polly", "gcc"):
        return contender == "gcc" and shutil.which("gfortran") is not None
    return contender != "openmp" or bool(program.openmp_sources)
