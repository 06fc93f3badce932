"""Packs compiled networks, with PyTorch's results, for a machine that has a GPU and no LLVM."""

import argparse
import lzma
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import compare
import gpu

NETWORKS = ["lenet-step-small", "block-step-small", "branches-step-small"]
NETWORKS += ["branches", "squeezenet", "googlenet"]
MOST_BYTES = 50 << 20


def fill(bundle: Path, options: argparse.Namespace) -> None:
    folder = options.build_dir.resolve() / "bench/tensors"
    folder.mkdir(parents=True, exist_ok=True)
    for name in options.names:
        print(f"compiling {name}", flush=True)
        compare.prepare(folder / name, [])
        flags = [f"--target={options.target}", "--cpu=x86-64"]
        if options.costs:
            flags.append(f"--costs={options.costs / name}.json")
        for scheduler in gpu.SCHEDULERS:
            library = bundle / f"{name}.{scheduler}.so"
            compare.build(
                options.build_dir, folder / name, library, [*flags, f"--scheduler={scheduler}"]
            )
        for suffix in ("in", "out"):
            shutil.copy(folder / f"{name}.{suffix}.npz", bundle)
    for name in ("libHeddleCuda.so", "libHeddleCudaEmulator.so"):
        shutil.copy(options.build_dir / "lib" / name, bundle)
    for name in ("gpu.py", "compare.py", "networks.py"):
        shutil.copy(Path(__file__).with_name(name), bundle)
    (bundle / "networks.txt").write_text("\n".join(options.names))
    (bundle / "model.h").unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="FILE.tar.xz")
    parser.add_argument("names", nargs="*", default=NETWORKS, help="from networks.py")
    parser.add_argument("--costs", type=Path, help="the folder of costs from an earlier run")
    parser.add_argument("--target", choices=["cuda", "cuda-emulated"], default="cuda")
    parser.add_argument("--build-dir", type=Path, default=os.getenv("HEDDLE_BUILD_DIR", "build"))
    options = parser.parse_intermixed_args()
    # The window reaches back to the same weights in the library before.
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": 64 << 20}]
    with tempfile.TemporaryDirectory() as bundle:
        fill(Path(bundle), options)
        with (
            lzma.open(options.file, "wb", filters=filters) as stream,
            tarfile.open(fileobj=stream, mode="w") as archive,
        ):
            archive.add(bundle, "heddle-gpu")
    size = options.file.stat().st_size
    print(f"{options.file} has {size / 2**20:.1f} MiB. Unpack it and run python3 heddle-gpu/gpu.py")
    if size > MOST_BYTES and options.names == NETWORKS:
        sys.exit("error: that is over 50 MiB")


if __name__ == "__main__":
    main()
