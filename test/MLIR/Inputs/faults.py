"""Fails each call that layers.mlir's library makes, in turn. Nothing may be missed or leaked."""

import ctypes
import os
import re
import sys
from collections import Counter
from pathlib import Path

library, log = ctypes.CDLL(sys.argv[1]), Path("calls.log")
library.graph_error.restype = ctypes.c_char_p
os.environ["HEDDLE_EMULATOR_LOG"] = str(log)
tensors = [(ctypes.c_double * 2000)() for _ in range(7)]
FREES = re.compile("(?<!Graph)Destroy|Free|Unload|Release|Pop|EndCapture")
TAKES = re.compile("Create|Alloc|Load|Retain|Push|Instantiate|BeginCapture")
made: Counter[str] = Counter()


def call() -> tuple[int, list[str]]:
    log.write_text("")
    status = library.graph_run(*tensors, ctypes.c_int64(2))
    library.graph_release()
    names = [line.split()[0] for line in log.read_text().splitlines()]
    made.update(names)
    return status, names


status, usual = call()
assert status == 0
tried: Counter[str] = Counter()
for name in usual[: usual.index("cuCtxPopCurrent_v2")]:
    if (FREES.search(name) and name != "cuStreamEndCapture") or name == "cuGraphDestroy":
        continue
    tried[name] += 1
    os.environ["HEDDLE_EMULATOR_FAULT"] = f"{name}:{made[name] + tried[name]}:999"
    status, names = call()
    # Before the capture, a library that fails gives way to Heddle's kernel.
    if status == 0 and name.startswith(("cublas", "cudnn")):
        assert names.count("cuLaunchKernel") > usual.count("cuLaunchKernel"), name
    else:
        assert f"{name} failed with error 999" in library.graph_error(status).decode(), name
    taken = sum(bool(TAKES.search(each)) for each in names) - bool(TAKES.search(name))
    assert taken == sum(bool(FREES.search(each)) for each in names), (name, names)
assert call()[0] == 0
print(f"{tried.total()} faults in {len(tried)} functions were handled")
