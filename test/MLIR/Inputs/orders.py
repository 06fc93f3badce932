"""Calls diamond.mlir's library. Each call's result must be that of the next, on the same input."""

import ctypes
import sys
from random import Random

run, random, wrong = ctypes.CDLL(sys.argv[1]).graph_run, Random(1), 0
Square = ctypes.c_float * 1024
for _ in range(30):
    x, y = (Square(*(random.random() for _ in range(1024))) for _ in range(2))
    results = [Square(), Square(), Square()]
    for each in results:
        assert run(x, y, each) == 0
    wrong += bytes(results[0]) != bytes(results[2])
print(f"{wrong} of 30 orders go wrong")
