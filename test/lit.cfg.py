"""The lit suite. Run it through the build folder: lit build/test[/Area]."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any

import lit.formats

config: Any  # lit defines it before it runs this file.

source = Path(config.heddle_source_dir)
build = Path(config.heddle_build_dir)

config.name = "Heddle"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".c", ".cpp", ".f90", ".ll", ".mlir", ".test"]
config.excludes = ["Inputs", "bench", "unit"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")

config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools_dir, config.environment["PATH"]]
)


def quote(*words: object) -> str:
    return shlex.join(str(word) for word in words)


plugin = build / "lib" / "libHeddle.so"
archer = f"--archer={config.llvm_lib_dir}/libarcher.so"
config.substitutions += [
    ("%heddle-opt", quote("opt", f"-load-pass-plugin={plugin}")),
    ("%plugin", quote(plugin)),
    ("%same-result", quote(sys.executable, source / "test/Run/same_result.py", archer)),
    ("%source-dir", quote(source)),
    ("%build-dir", quote(build)),
    ("%llvm-lib-dir", quote(config.llvm_lib_dir)),
    ("%cmake", quote(config.cmake)),
    ("%python", quote(sys.executable)),
]
