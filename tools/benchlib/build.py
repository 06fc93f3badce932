"""Compiles the programs, each only when something it depends on has changed."""

import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from . import BenchError
from .suite import Program, Suite, enters, reference_of, variant_of


@dataclass(frozen=True)
class Builder:
    suite: Suite
    heddle_build: Path
    march: str
    heddle_flags: list[str]

    def command(self, program: Program, variant: str) -> list[str]:
        is_c = program.source.suffix == ".c"
        clang = "clang-22" if is_c else "clang++-22"
        source = program.source
        kind, _, threads = variant.partition("-")
        if kind == "heddle":
            driver = self.heddle_build / "bin" / ("heddle-cc" if is_c else "heddle-c++")
            compiler = [str(driver), *self.heddle_flags]
        elif kind == "openmp":
            compiler = [clang, "-fopenmp"]
            source = program.openmp_source or source
        elif kind == "polly":
            compiler = [clang, "-mllvm", "-polly", "-mllvm", "-polly-parallel"]
        elif kind == "gcc":
            compiler = ["gcc" if is_c else "g++", f"-ftree-parallelize-loops={threads}"]
        else:
            compiler = [clang]
        libraries = ["-lm", "-Wl,--as-needed", "-lgomp"] if kind == "polly" else ["-lm"]
        output = str(self.suite.executable(program, variant))
        return [*compiler, "-O3", f"-march={self.march}", str(source), *libraries, "-o", output]

    def build(self, program: Program, variant: str) -> None:
        executable = self.suite.executable(program, variant)
        record = executable.with_name(executable.name + ".command")
        command = self.command(program, variant)
        inputs = [*program.source.parent.glob(f"{program.name}.*"), *self.suite.sources.glob("*.h")]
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
        if subprocess.run(command).returncode != 0:
            raise BenchError(f"this failed: {shlex.join(command)}")
        record.write_text(shlex.join(command))

    def build_all(self, program: Program, contenders: list[str], threads: list[int]) -> list[Path]:
        """Builds and returns what the contenders run, and what they are checked against."""
        entrants = [contender for contender in contenders if enters(program, contender)]
        variants = {variant_of(contender, count) for contender in entrants for count in threads}
        variants.update(map(reference_of, entrants))
        for variant in sorted(variants):
            self.build(program, variant)
        return [self.suite.executable(program, variant) for variant in variants]
