"""Small integer expressions whose range is known, so that they can index without a check."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

# A function strays this far from a pointer, and calls nest three deep: within kernel.h's MARGIN.
REACH = 1500


@dataclass(frozen=True)
class Index:
    text: str
    least: int
    most: int
    unsigned: bool = False

    def __str__(self) -> str:
        return self.text

    def within(self, least: int, most: int) -> bool:
        return least <= self.least and self.most <= most

    def _apply(self, sign: str, other: "Index | int", apply: Callable[[int, int], int]) -> "Index":
        other = constant(other) if isinstance(other, int) else other
        ends = [apply(x, y) for x in (self.least, self.most) for y in (other.least, other.most)]
        text, unsigned = f"({self} {sign} {other})", self.unsigned or other.unsigned
        if unsigned and min(ends) < 0:
            text, unsigned = f"(int){text}", False
        return Index(text, min(ends), max(ends), unsigned)

    def __add__(self, other: "Index | int") -> "Index":
        return self._apply("+", other, lambda x, y: x + y)

    def __sub__(self, other: "Index | int") -> "Index":
        return self._apply("-", other, lambda x, y: x - y)

    def __mul__(self, other: "Index | int") -> "Index":
        return self._apply("*", other, lambda x, y: x * y)

    def signed(self) -> "Index":
        return Index(f"(int){self}", self.least, self.most) if self.unsigned else self

    def shrunk(self, operation: str) -> "Index":
        """After an operation that takes it no further from zero, and keeps its sign."""
        return Index(f"({self} {operation})", min(self.least, 0), max(self.most, 0), self.unsigned)


def constant(value: int) -> Index:
    return Index(str(value), value, value)


def choice(condition: str, then: Index, otherwise: Index) -> Index:
    return Index(
        f"({condition} ? {then.signed()} : {otherwise.signed()})",
        min(then.least, otherwise.least),
        max(then.most, otherwise.most),
    )


def small(text: str) -> Index:
    """A value from the memory of t, u and s."""
    return Index(text, 0, 63)


N, M, P, K = Index("n", 0, 63), Index("m", 0, 15), Index("p", -20, 20), Index("k", -3, 3)
SHAPE_N, SHAPE_M, SHAPE_PITCH = small("s->n"), small("s->m"), small("s->pitch")


class Indices:
    def __init__(self, random: Random) -> None:
        self.random = random

    def fitting(self, make: Callable[[], Index], least: int = -REACH, most: int = REACH) -> Index:
        for _ in range(20):
            if (index := make()).within(least, most):
                return index
        return constant(0)

    def fixed(self) -> Index:
        return self.random.choice([N, M, P, K, K, *map(constant, (0, 1, 1, 2, 3, 16))])

    def comparison(self, counters: Sequence[Index]) -> str:
        left = self.random.choice([*counters, *counters, self.fixed()])
        right = self.random.choice([*counters, self.fixed(), self.fixed(), N - 1, M - 1])
        sign = self.random.choice(["<", "<=", ">", ">=", "==", "!="])
        cast = self.random.choice(["", "", "", "(unsigned)"])
        return f"{cast}{(left - self.random.choice([0, 0, 1, 3]))} {sign} {right}"

    def flattened(self, counters: Sequence[Index]) -> Index:
        """An index that differs between iterations, for the right sizes."""
        if not counters:
            return self.fixed()
        pick = self.random.choice
        i, *inner = counters
        if not inner:
            table = small(f"t[{i}]")
            return pick([i, i, i, i, i + K, i * 2, N - i, i * P, i * M, i * K, i * 3 + 1, table])
        j = inner[-1]
        rows = [i * M + j, i * M + j, i * P + j, i * 16 + j, i * SHAPE_PITCH + j, i * M - j]
        return pick([*rows, j * N + i, j * 64 + i, (i * M + j) * 2, i, j, i + j])

    def perturbed(self, index: Index, counters: Sequence[Index]) -> Index:
        """Nearly the same index, which may bring a dependence."""
        pick = self.random.choice
        counter, one = pick([*counters, K]), constant(pick([1, -1]))
        modulus = pick(["(n + 1)", "(m + 1)", "8", "37"])
        options = [
            index + pick([one, one * 2, K, M, N, P]),
            index + pick([one, one, K]),
            index - pick([one, M, N, P, counter]),
            index + counter,
            index * pick([one * 2, constant(-1), K, counter]),
            index.shrunk(f"% {modulus}"),
            index.shrunk(f"/ {pick([modulus, '2'])}"),
            (index + N).shrunk("% (n + 1)"),
            signless(index, "/ (k | 1)"),
            signless(index, "% (k | 1)"),
            Index(f"({index} >> 1)", min(index.least, 0), max(index.most, 0), index.unsigned),
            Index(f"({index} & ~1)", index.least - 1, index.most, index.unsigned),
            Index(f"({index} ^ 1)", index.least - 1, index.most + 1, index.unsigned),
            Index(f"({index} & {pick(['15', '6', 'm', 'n'])})", 0, 63, index.unsigned),
            Index(f"(uint8_t)({index} * {pick([1, 8, 16])} + {pick([0, 240, 'k'])})", 0, 255),
            Index(f"(int8_t)({index} + {pick([0, 110, 'p'])})", -128, 127),
            signless(index, "+ 4294967280U + 16U", cast="(int)"),
            signless(index, "", cast="__builtin_abs"),
            choice(self.comparison(counters), index, index + pick([one, one, N])),
            choice(f"{index} < {(limit := self.fixed())}", index, limit),
            choice(f"{index} > {limit}", index, limit),
            choice(f"b[{counter}] & 1", index, index + 1),
            small(f"{pick('tu')}[{index}]") if index.within(-REACH, REACH) else index,
        ]
        return pick(options)

    def any(self, counters: Sequence[Index]) -> Index:
        index = self.flattened(self.random.sample(counters, len(counters)))
        while self.random.random() < 0.4:
            index = self.perturbed(index, counters)
        return index


def signless(index: Index, operation: str, cast: str = "") -> Index:
    """After an operation that takes it no further from zero, but may flip its sign."""
    reach = max(-index.least, index.most)
    return Index(f"{cast}((int){index} {operation})", -reach, reach)
