"""Prints the ratio of the longest call to the shortest in a dumped graph: weights.py FOLDER."""

import json
import sys
from pathlib import Path

(path,) = Path(sys.argv[1]).glob("*.three.*.json")
tasks = json.loads(path.read_text())["tasks"]
weights = [task["weight"] for task in tasks if not task["id"].startswith("code")]
print("ratio", round(max(weights) / min(weights)))
