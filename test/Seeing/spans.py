"""Checks a trace's structure and lists what it holds: spans.py TRACE."""

import json
import sys
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path

trace = json.loads(Path(sys.argv[1]).read_text("utf-8"), parse_float=Decimal)
totals = trace["metadata"]["heddle"]
events = [event for event in trace["traceEvents"] if event["ph"] == "X"]

# Perfetto drops a span that overlaps another on its thread without lying in it.
open_until: dict[int, list[Decimal]] = defaultdict(list)
for event in sorted(events, key=lambda event: (event["ts"], -event["dur"])):
    ends, end = open_until[event["tid"]], event["ts"] + event["dur"]
    while ends and ends[-1] <= event["ts"]:
        ends.pop()
    assert not ends or end <= ends[-1], event
    assert event["ts"] >= 0 and end * 1000 <= totals["elapsed_ns"], event
    ends.append(end)

print("threads:", len(open_until), "dropped:", totals["dropped"])
for region in totals["regions"]:
    counts = [f"{key}={region[key]}" for key in ("runs", "guard_failed") if key in region]
    print("region:", region["name"], region["kind"], *counts)
spans = Counter(
    " ".join([event["cat"], event["name"], *(event["args"].get(key, "") for key in ("at", "test"))])
    for event in events
)
for text, count in sorted(spans.items()):
    print("span:", count, text.strip())
