"""Runs clang-tidy on what a Ninja build folder compiled: tidy.py BUILD [PATH...].

A file is skipped if it passed before with the same command, rules, text and project headers.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TIDY = "clang-tidy-22"


def project_dependencies(build: Path) -> dict[Path, list[Path]]:
    """For each object file, the project's files that the compiler read."""
    log = subprocess.check_output(["ninja", "-t", "deps"], cwd=build, text=True)
    result = {}
    for record in filter(None, log.split("\n\n")):
        head, *lines = record.splitlines()
        paths = (build / line.strip() for line in lines if not line.strip().startswith("/usr/"))
        result[build / head.partition(": #deps")[0]] = list(paths)
    return result


def fingerprint(source: Path, settings: str, dependencies: list[Path]) -> str:
    rules = [folder / ".clang-tidy" for folder in source.parents if folder.is_relative_to(ROOT)]
    digest = hashlib.sha256(settings.encode())
    for path in [source, *rules, *dependencies]:
        if path.exists():
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def stale_files(build: Path, within: list[Path]) -> dict[Path, Path]:
    """The sources to check, each with the file that records its success."""
    version = subprocess.check_output([TIDY, "--version"], text=True)
    dependencies = project_dependencies(build)
    stamps: dict[Path, Path] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if source.is_relative_to(build) or not any(source.is_relative_to(p) for p in within):
            continue
        words = shlex.split(entry["command"])
        read = dependencies.get(build / words[words.index("-o") + 1], [])
        stamps.setdefault(
            source, build / "tidy" / fingerprint(source, version + entry["command"], read)
        )
    return {source: stamp for source, stamp in stamps.items() if not stamp.exists()}


def check(build: Path, source: Path, stamp: Path) -> bool:
    run = subprocess.run([TIDY, "--quiet", "-p", build, source], capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout + run.stderr, flush=True)
        return False
    stamp.parent.mkdir(exist_ok=True)
    stamp.touch()
    return True


def main() -> int:
    build, *within = (Path(word).resolve() for word in sys.argv[1:])
    stale = stale_files(build, within or [ROOT])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda source: check(build, source, stale[source]), stale))
    print(f"clang-tidy: {len(results)} files checked, {results.count(False)} with findings")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
