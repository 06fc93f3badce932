"""Reads what `print<heddle-footprints>` prints, and evaluates the ranges that were proved."""

import re
from dataclasses import dataclass, field

ACCESS = re.compile(r"  (reads|writes) %(\w+)(?: at (.*?), (.*?) bytes.*)?$")
BOUND = re.compile(r"  (x\d+) ([<>])= (.*)$")
VARIABLE = re.compile(r"\b[ix]\d+\b")


class UndefinedError(Exception):
    """A precondition does not hold, so the range says nothing."""


def assume(condition: int, value: int) -> int:
    if condition < 0:
        raise UndefinedError
    return value


def divide(dividend: int, divisor: int) -> int:
    return dividend // (assume(divisor - 1, divisor))


def wrap(bits: int, signed: bool, value: int) -> int:
    half = 1 << bits - 1 if signed else 0
    return (value + half) % (1 << bits) - half


OPERATIONS = {
    "assume": assume,
    "all": min,
    "any": max,
    "div": divide,
    "mod": lambda x, y: x - divide(x, y) * y,
    "select": lambda test, x, y: x if test >= 0 else y,
    "wrap": wrap,
}


def evaluate(text: str, values: dict[str, int]) -> int:
    code = re.sub(r"wrap\.([su])(\d+)\(", lambda m: f"wrap({m[2]}, {m[1] == 's'}, ", text)
    return int(eval(code.replace("%", ""), {**OPERATIONS, **values}))


@dataclass
class Footprint:
    # Whether it writes, its object, and its offset and size unless it has no range.
    accesses: list[tuple[bool, str, str | None, str | None]] = field(default_factory=list)
    bounds: dict[tuple[str, str], str] = field(default_factory=dict)

    def intervals(self, offset: str, size: str, values: dict[str, int]) -> list[tuple[int, int]]:
        """The bytes of one access, row by row, from the start of its object."""
        names = sorted(set(VARIABLE.findall(offset + " " + size)), key=lambda v: int(v[1:]))
        if not names:
            start = evaluate(offset, values)
            return [(start, start + evaluate(size, values))]
        if size != "1" or any((v, side) not in self.bounds for v in names for side in "<>"):
            raise UndefinedError
        (least, most), *rows = (
            [evaluate(self.bounds[name, side], values) for side in "><"] for name in names
        )
        if rows and rows[0][1] - rows[0][0] > 1000:
            raise UndefinedError
        found = []
        for row in range(rows[0][0], rows[0][1] + 1) if rows else [0]:
            start = evaluate(offset, {**values, **dict(zip(names, (least, row), strict=False))})
            found.append((start, start + most - least + 1))
        return found

    def covered(self, writes: bool, values: dict[str, int]) -> list[tuple[int, int]] | None:
        """All that it may read, or write. None unless all of that has a range."""
        found = []
        for is_write, name, offset, size in self.accesses:
            if is_write != writes:
                continue
            if offset is None or size is None or "load" in offset + size:
                return None
            try:
                parts = self.intervals(offset, size, values)
            except UndefinedError:
                return None
            found += [(values[name] + begin, values[name] + end) for begin, end in parts]
        return found


def parse(text: str) -> dict[str, Footprint]:
    found: dict[str, Footprint] = {}
    for part in text.split("Footprint of ")[1:]:
        name, *lines = part.splitlines()
        footprint = found[name.rstrip(":")] = Footprint()
        for line in lines:
            if access := ACCESS.match(line):
                footprint.accesses.append((access[1] == "writes", access[2], access[3], access[4]))
            elif bound := BOUND.match(line):
                footprint.bounds[bound[1], bound[2]] = bound[3]
            elif re.match(r"  (barrier|reads|writes|updates)", line):
                footprint.accesses += [(writes, "", None, None) for writes in (False, True)]
    return found
