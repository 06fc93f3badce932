"""Compiles the programs, each only when something it depends on has changed."""

import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from . import BenchError
from .suite import Program, Suite, enters, reference_of, variant_of

# By language: LLVM's, Heddle's and GCC's.
COMPILERS = {
    ".c": ("clang-22", "heddle-cc", "gcc"),
    ".cpp": ("clang++-22", "heddle-c++", "g++"),
    ".f90": ("flang-22", "heddle-flang", "gfortran"),
}
LIBRARIES = {"polly": ["-Wl,--as-needed", "-lgomp"], "openblas": ["-lopenblas"]}


def execute(command: list[str]) -> None:
    if subprocess.run(command).returncode != 0:
        raise BenchError(f"this failed: {shlex.join(command)}")


@dataclass(frozen=True)
class Builder:
    suite: Suite
    heddle_build: Path
    march: str
    heddle_flags: list[str]

    def command(self, program: Program, variant: str) -> list[str]:
        clang, driver, gcc = COMPILERS[program.language]
        sources, flags = program.sources, program.flags
        output = self.suite.executable(program, variant)
        kind, _, threads = variant.partition("-")
        if kind == "heddle":
            compiler = [str(self.heddle_build / "bin" / driver), *self.heddle_flags]
        elif kind == "openmp":
            compiler = [clang, "-fopenmp"]
            sources = program.openmp_sources
        elif kind == "polly":
            compiler = [clang, "-mllvm", "-polly", "-mllvm", "-polly-parallel"]
        elif kind == "openblas":
            compiler, sources = [clang], [program.blas_peer]
        elif kind == "gcc":
            compiler = [gcc, f"-ftree-parallelize-loops={threads}"]
            flags = [flag.replace("-flto=thin", "-flto") for flag in flags]
        else:
            compiler = [clang]
        if kind != "gcc" and any(flag.startswith("-flto") for flag in flags):
            flags.append("-fuse-ld=lld")
        if program.language == ".f90":
            flags += ["-J", str(output.with_name(output.name + ".modules"))]
        libraries = ["-lm", *LIBRARIES.get(kind, [])]
        if program.library:
            flags.append(f"-I{self.heddle_build}/include")
            sources = [*sources, self.suite.executable(program, "library.o")]
        words = [*compiler, "-O3", f"-march={self.march}", *flags, *sources, *libraries]
        return [*map(str, words), "-o", str(output)]

    def build(self, program: Program, variant: str) -> None:
        executable = self.suite.executable(program, variant)
        record = executable.with_name(executable.name + ".command")
        command = self.command(program, variant)
        inputs = [*program.files, *self.suite.sources.glob("**/*.h")]
        if variant == "heddle":
            inputs += [Path(command[0]), self.heddle_build / "lib/libHeddle.so"]
        for path in inputs:
            if not path.exists():
                raise BenchError(f"{path} is missing; run tools/check build")
        if (
            executable.exists()
            and record.exists()
            and record.read_text() == shlex.join(command)
            and all(path.stat().st_mtime < executable.stat().st_mtime for path in inputs)
        ):
            return

        print(f"compiling {executable.name}", file=sys.stderr)
        executable.parent.mkdir(parents=True, exist_ok=True)
        if program.language == ".f90":
            Path(command[command.index("-J") + 1]).mkdir(exist_ok=True)
        if program.library:
            output = str(self.suite.executable(program, "library.o"))
            compile_once = ["clang-22", "-O3", f"-march={self.march}", "-c", str(program.library)]
            execute([*compile_once, "-o", output])
        execute(command)
        record.write_text(shlex.join(command))

    def build_all(self, program: Program, contenders: list[str], threads: list[int]) -> list[Path]:
        """Builds and returns what the contenders run, and what they are checked against."""
        entrants = [contender for contender in contenders if enters(program, contender)]
        variants = {variant_of(contender, count) for contender in entrants for count in threads}
        variants.update(map(reference_of, entrants))
        for variant in sorted(variants):
            self.build(program, variant)
        return [self.suite.executable(program, variant) for variant in variants]
