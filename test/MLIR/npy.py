"""npy.py write FILE TYPE SHAPE [VALUE...] and npy.py show FILE..., without NumPy.

The values are repeated to fill the shape; by default they count up from 0.
"""

import ast
import struct
import sys
from itertools import count, cycle, islice
from math import prod
from pathlib import Path

CODES = {"f4": "f", "f8": "d", "f2": "e", "b1": "B", "i1": "b", "i4": "i", "i8": "q"}


def write(path: str, kind: str, sizes: str, *given: str) -> None:
    """A type such as f4 may begin with > for big-endian, or end with F for Fortran order."""
    shape = tuple(int(size) for size in sizes.split("x") if size != "scalar")
    order, code = ">" if kind[0] == ">" else "<", kind.strip(">F")
    values = islice(cycle(map(ast.literal_eval, given)) if given else count(), prod(shape))
    header = repr({"descr": order + code, "fortran_order": kind[-1] == "F", "shape": shape})
    header += " " * (-(len(header) + 11) % 64) + "\n"
    data = struct.pack(f"{order}{prod(shape)}{CODES[code]}", *values)
    Path(path).write_bytes(
        b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data
    )


def show(path: str) -> None:
    data = Path(path).read_bytes()
    end = 10 + struct.unpack("<H", data[8:10])[0]
    assert data[:8] == b"\x93NUMPY\1\0" and end % 64 == 0
    header = ast.literal_eval(data[10:end].decode())
    values = struct.unpack(f"<{prod(header['shape'])}{CODES[header['descr'][1:]]}", data[end:])
    print(header["descr"], header["shape"], *(f"{each:g}" for each in values))


if sys.argv[1] == "write":
    write(*sys.argv[2:])
else:
    for each in sys.argv[2:]:
        show(each)
