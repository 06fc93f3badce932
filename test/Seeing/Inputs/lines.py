"""Lists the functions and lines that a program's outlined code maps to: lines.py PROGRAM."""

import json
import subprocess
import sys
from pathlib import Path

symbols = subprocess.check_output(["llvm-nm", "-S", sys.argv[1]], text=True).splitlines()
addresses = [
    hex(int(start, 16) + offset)
    for start, size, *_ in (line.split() for line in symbols if ".heddle." in line)
    for offset in range(int(size, 16))
]
command = ["llvm-symbolizer", "--output-style=JSON", "--functions=short", "-e", sys.argv[1]]
answers = subprocess.check_output(command, input="\n".join(addresses), text=True).splitlines()
frames = (frame for answer in answers for frame in json.loads(answer)["Symbol"])
for text in sorted({f"{f['FunctionName']} {Path(f['FileName']).name}:{f['Line']}" for f in frames}):
    print(text)
