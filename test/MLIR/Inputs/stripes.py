"""Writes a small data set as Fashion-MNIST's files: noise, with a stripe where the label says."""

import gzip
import struct
from pathlib import Path
from random import Random

random = Random(1)
for name, count in [("train", 1000), ("t10k", 100)]:
    labels = [random.randrange(10) for _ in range(count)]
    pixels = bytes(
        random.randrange(100) + 150 * (at // 56 - 2 == label)
        for label in labels
        for at in range(28 * 28)
    )
    images = struct.pack(">4I", 0x803, count, 28, 28) + pixels
    Path(f"{name}-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
    answers = struct.pack(">2I", 0x801, count) + bytes(labels)
    Path(f"{name}-labels-idx1-ubyte.gz").write_bytes(gzip.compress(answers))
