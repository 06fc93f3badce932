"""The programs, the contenders, and where their executables lie."""

from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from . import BenchError

CONTENDERS = ["plain", "heddle", "heddle-1", "openmp", "polly", "gcc"]


@dataclass(frozen=True)
class Program:
    group: str
    source: Path

    @property
    def name(self) -> str:
        return self.source.stem

    @property
    def openmp_source(self) -> Path | None:
        """The twin NAME.omp.c if there is one, else the source if it has pragmas."""
        twin = self.source.with_suffix(".omp" + self.source.suffix)
        if twin.exists():
            return twin
        return self.source if "#pragma omp" in self.source.read_text() else None


@dataclass(frozen=True)
class Suite:
    """Each folder of `sources` is a group, and each C or C++ file in it a program."""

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
            if source.suffixes in ([".c"], [".cpp"])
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
    return contender != "openmp" or program.openmp_source is not None
