"""An archive of built programs that runs on a machine with Python but no LLVM."""

import re
import subprocess
import tarfile
from pathlib import Path

from .suite import Program, Suite

# Everything else that the programs load comes with the system.
CARRIED_LIBRARIES = r"^\s*(lib(?:HeddleRT|omp|gomp)\S*) => (.+) \(0x"


def packed_suite(folder: Path) -> Suite | None:
    """The suite in `folder`, if that is an unpacked archive."""
    suite = Suite(folder / "programs", folder / "executables")
    return suite if suite.executables.is_dir() else None


def pack(archive: Path, tools: Path, suite: Suite, built: dict[Program, list[Path]]) -> None:
    files = {"bench": tools / "bench"}
    files |= {f"benchlib/{path.name}": path for path in (tools / "benchlib").glob("*.py")}
    for program, executables in built.items():
        for source in program.files:
            files[f"programs/{source.relative_to(suite.sources)}"] = source
        for executable in executables:
            files[f"executables/{executable.relative_to(suite.executables)}"] = executable
            loaded = subprocess.check_output(["ldd", executable], text=True)
            for name, path in re.findall(CARRIED_LIBRARIES, loaded, re.MULTILINE):
                files[f"lib/{name}"] = Path(path)

    partial = archive.with_name(archive.name + ".partial")
    with tarfile.open(partial, "w:gz", dereference=True) as tar:
        for name, path in sorted(files.items()):
            tar.add(path, f"heddle-bench/{name}")
    partial.replace(archive)
