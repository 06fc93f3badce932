"""Random graphs of tensor operations, whose values stay near 1 and have no jumps."""

import struct
from collections.abc import Sequence
from math import prod, sqrt
from random import Random

from linalg import Function, Operand, Value, listed

SIZES = [1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 24, 32, 33, 48, 64, 70, 128, 300]
MAX_ELEMENTS, MAX_POINTS, MAX_WEIGHTS, TYPICAL_BATCH = 60_000, 2_000_000, 6_000, 8
UNARY = [
    "%r = math.tanh %x : T",
    "%r = math.sin %x : T",
    "%r = math.erf %x : T",
    "%r = arith.negf %x : T",
    "%z = arith.constant 0.0 : T; %r = arith.maximumf %x, %z : T",
    "%z = arith.constant 0.0 : T; %c = arith.cmpf ugt, %x, %z : T; "
    "%r = arith.select %c, %x, %z : T",
    "%s = arith.mulf %x, %x : T; %n = arith.negf %s : T; %r = math.exp %n : T",
    "%k = arith.constant 0.75 : T; %r = arith.mulf %x, %k : T",
]
BINARY = [
    *(f"%r = arith.{name} %x, %y : T" for name in ("addf", "addf", "subf", "mulf", "minimumf")),
    "%r = arith.subf %y, %x : T",
    "%e = math.exp %y : T; %k = arith.constant 1.0 : T; %d = arith.addf %e, %k : T; "
    "%r = arith.divf %x, %d : T",
]
PRODUCT = "%p = arith.mulf %x, %y : T; %r = arith.addf %old, %p : T"
COMBINERS = [("addf", 0), ("addf", 0.5), ("maximumf", -1e30), ("minimumf", 0.25)]


def elements(shape: Sequence[int]) -> int:
    return prod(-size * TYPICAL_BATCH if size < 0 else size for size in shape)


def with_size(shape: Sequence[int], at: int, size: int) -> list[int]:
    return [*shape[:at], size, *shape[at + 1 :]]


class Generator:
    """Each operation takes a value, and returns None if it does not suit that one."""

    def __init__(self, random: Random, element: str) -> None:
        self.random, self.code = random, Function(element)
        self.values: list[Value] = []

    def operand(self, shape: Sequence[int]) -> Value:
        """An earlier value, weights or an argument."""
        alike = [each for each in self.values if each.shape == tuple(shape)]
        if alike and (self.random.random() < 0.6 or min(shape, default=0) < -1):
            return self.random.choice(alike)
        if min(shape, default=0) < -1:
            return self.code.filled(shape, 0.5)
        if -1 in shape or prod(shape) > MAX_WEIGHTS or self.random.random() < 0.4:
            return self.code.argument(shape)
        numbers = [self.random.uniform(-1, 1) for _ in range(prod(shape))]
        data = struct.pack(f"<{len(numbers)}{'f' if self.code.element == 'f32' else 'd'}", *numbers)
        return self.code.tensor(shape, f'arith.constant dense<"0x{data.hex()}"> :')

    def over(self, sizes: Sequence[int], loops: Sequence[int]) -> Operand:
        order = self.random.sample(loops, len(loops)) if self.random.random() < 0.5 else loops
        return self.operand([sizes[loop] for loop in order]), order

    def some(self, loops: Sequence[int], share: float) -> list[int]:
        return [loop for loop in loops if self.random.random() < share]

    def fixed(self, x: Value, least: int = 1) -> list[int]:
        """Dimensions that do not depend on the batch size, in random order."""
        found = [at for at, size in enumerate(x.shape) if size >= least]
        return self.random.sample(found, len(found))

    def scaled(self, x: Value, factor: float) -> Value:
        return self.code.map(f"%r = arith.mulf %x, {self.code.number(factor)} : T", x)

    def unary(self, x: Value) -> Value:
        return self.code.map(self.random.choice(UNARY), x)

    def binary(self, x: Value) -> Value:
        loops = self.some(range(len(x.shape)), self.random.choice([0.4, 1]))
        return self.code.map(self.random.choice(BINARY), x, self.over(x.shape, loops))

    def transpose(self, x: Value) -> Value:
        order = self.random.sample(range(len(x.shape)), len(x.shape))
        start = self.code.filled([x.shape[at] for at in order], 0)
        text = f"linalg.transpose ins({x.name} : {x.type}) outs({start.name} : {start.type})"
        return Value(self.code.emit(f"{text} permutation = {order}"), start.shape, x.element)

    def reshape(self, x: Value) -> Value | None:
        if not x.shape:
            return None
        at, rank = self.random.randrange(len(x.shape)), len(x.shape)
        groups = [[d] for d in range(at)] + [[at, at + 1]] + [[d] for d in range(at + 2, rank + 1)]
        if at + 1 < rank and max(x.shape[at : at + 2]) > 0 and self.random.random() < 0.6:
            shape = [*x.shape[:at], x.shape[at] * x.shape[at + 1], *x.shape[at + 2 :]]
            text = f"tensor.collapse_shape {x.name} {groups[:-1]}"
        else:
            size = x.shape[at]
            inner = self.random.choice([d for d in range(1, abs(size) + 1) if size % d == 0])
            shape = [*x.shape[:at], size // inner, inner, *x.shape[at + 1 :]]
            sizes = listed([self.code.size(each) for each in shape])
            text = f"tensor.expand_shape {x.name} {groups} output_shape [{sizes}]"
        return self.code.tensor(shape, f"{text} : {x.type} into") if len(shape) < 6 else None

    def slice(self, x: Value) -> Value:
        offsets, shape, strides = [0] * len(x.shape), list(x.shape), [1] * len(x.shape)
        for at in self.some(self.fixed(x), 0.6):
            offsets[at] = self.random.randrange(1 + shape[at] // 3)
            strides[at] = self.random.choice([1, 1, 2, 3])
            most = (shape[at] - offsets[at] - 1) // strides[at] + 1
            shape[at] = self.random.randint((most + 1) // 2, most)
        place = f"{offsets} [{listed([self.code.size(each) for each in shape])}] {strides}"
        part = self.code.tensor(shape, f"tensor.extract_slice {x.name}{place} : {x.type} to")
        if self.random.random() < 0.6:
            return part
        text = f"tensor.insert_slice {self.binary(part).name} into {x.name}{place}"
        return self.code.tensor(x.shape, f"{text} : {part.type} into")

    def pad(self, x: Value) -> Value | None:
        low, high = [0] * len(x.shape), [0] * len(x.shape)
        for at in self.fixed(x)[:2]:
            low[at], high[at] = self.random.randrange(3), self.random.randrange(3)
        indices = listed([f"%i{at}: index" for at in range(len(x.shape))])
        body = (
            f"^bb0({indices}): tensor.yield {self.code.number(self.random.choice([0, 0, -2]))} : T"
        )
        shape = [sum(each) for each in zip(low, x.shape, high, strict=True)]
        text = f"tensor.pad {x.name} low{low} high{high} {{ {body} }} : {x.type} to"
        return self.code.tensor(shape, text) if x.shape else None

    def concat(self, x: Value) -> Value | None:
        if not x.shape:
            return None
        at = self.random.randrange(len(x.shape))
        pieces = [x, self.random.choice([x, self.binary(x)])]
        if x.shape[at] > 0:
            pieces.append(self.operand(with_size(x.shape, at, self.random.choice(SIZES[:9]))))
        self.random.shuffle(pieces)
        names, types = listed([p.name for p in pieces]), listed([p.type for p in pieces])
        shape = with_size(x.shape, at, sum(each.shape[at] for each in pieces))
        return self.code.tensor(shape, f"tensor.concat dim({at}) {names} : ({types}) ->")

    def reduce(self, x: Value) -> Value:
        """The result may be taken back to the input's shape, as in a normalization."""
        loops = range(len(x.shape))
        kept = self.some(loops, 0.65)
        name, first = self.random.choice(COMBINERS)
        start = self.code.filled([x.shape[at] for at in kept], first)
        steps, body = elements(x.shape) // elements(start.shape), f"%r = arith.{name} %x, %old : T"
        if steps < 20 and self.random.random() < 0.3:
            body = "%h = math.tanh %old : T; %p = arith.mulf %h, %x : T; %r = math.cos %p : T"
        result = self.code.generic(len(loops), [(x, loops)], (start, kept), body)
        result = self.scaled(result, 1 / steps) if name == "addf" else result
        back = self.random.random() < 0.6
        return self.code.map(self.random.choice(BINARY), x, (result, kept)) if back else result

    def contract(self, x: Value) -> Value | None:
        """Products and convolutions, grouped or not, and pooling."""
        sizes, subscripts = list(x.shape), [f"d{at}" for at in range(len(x.shape))]
        free, inner, pools = self.fixed(x), [], self.random.random() < 0.2
        for _ in range(self.random.choice([1, 2] if pools else [0, 0, 1, 2, 2])):
            stride, gap = self.random.choice([1, 1, 2, 3]), self.random.choice([1, 1, 1, 2])
            width = self.random.choice([1, 2, 3, 3, 5])
            if free and sizes[free[-1]] > (width - 1) * gap:
                at = free.pop()
                sizes[at] = (sizes[at] - (width - 1) * gap - 1) // stride + 1
                subscripts[at] = f"d{at} * {stride} + d{len(sizes)} * {gap}"
                inner.append(len(sizes))
                sizes.append(width)
        own = [at for at in range(len(x.shape)) if subscripts[at] == f"d{at}"]
        summed = (
            []
            if pools
            else self.random.sample(own, min(len(own), self.random.choice([0, 1, 1, 2])))
        )
        outer = [at for at in range(len(x.shape)) if at not in summed]
        shared = [] if pools else self.some([at for at in own if at not in summed], 0.25)
        if not pools and self.random.random() < 0.85:
            shared.append(len(sizes))
            outer.insert(self.random.randint(0, len(outer)), len(sizes))
            sizes.append(self.random.choice(SIZES))
        shape, other = [sizes[at] for at in outer], shared + summed + inner
        largest = max(elements(shape), elements([sizes[at] for at in other]))
        if elements(sizes) > MAX_POINTS or largest > MAX_ELEMENTS or len(outer) > 5:
            return None
        name, first = self.random.choice(COMBINERS)
        start = self.code.filled(shape, first if pools else 0)
        if not pools and self.random.random() < 0.3:
            start = self.code.generic(
                len(shape), [self.over(shape, self.some(range(len(shape)), 0.4))],
                (start, range(len(shape))), "%r = arith.addf %x, %old : T",
            )  # fmt: skip
        body = f"%r = arith.{name} %old, %x : T" if pools else PRODUCT
        inputs = [(x, subscripts), self.over(sizes, other)]
        result = self.code.generic(len(sizes), inputs, (start, outer), body)
        return self.scaled(result, 1 / sqrt(elements([sizes[at] for at in summed + inner])))

    def gather(self, x: Value) -> Value | None:
        """By a table of indices, or backwards."""
        if not (choices := self.fixed(x, 4)):
            return None
        at, loops = choices[0], range(len(x.shape))
        body = [f"%i{loop} = linalg.index {loop} : index" for loop in loops]
        shape, inputs = list(x.shape), []
        if self.random.random() < 0.6:
            shape[at] = self.random.choice(SIZES[:10])
            own = sorted({at, *self.some([d for d in loops if shape[d] >= -1], 0.3)})
            inputs = [(self.code.argument([shape[loop] for loop in own], "i64"), own)]
            body.append("%at = arith.index_cast %x : i64 to index")
        else:
            body.append(f"%n = arith.constant {shape[at] - 1} : index")
            body.append(f"%at = arith.subi %n, %i{at} : index")
        indices = listed(["%at" if loop == at else f"%i{loop}" for loop in loops])
        body.append(f"%r = tensor.extract {x.name}[{indices}] : {x.type}")
        start = self.code.filled(shape, 0)
        return self.code.generic(len(shape), inputs, (start, loops), "; ".join(body))

    def grow(self) -> None:
        shape = [MAX_ELEMENTS]
        while elements(shape) > MAX_ELEMENTS // 3:
            shape = self.random.choices(SIZES, k=self.random.randint(1, 4))
            shape = [-1, *shape[1:]] if self.random.random() < 0.3 else shape
        self.values.append(self.code.argument(shape))
        steps = [self.unary, self.binary, self.binary, self.transpose, self.reshape, self.slice]
        steps += [self.pad, self.concat, self.reduce, self.gather, *[self.contract] * 4]
        for _ in range(self.random.randint(3, 14)):
            x = self.values[-1] if self.random.random() < 0.75 else self.random.choice(self.values)
            made = self.random.choice(steps)(x) if x.shape else None
            if made and elements(made.shape) <= MAX_ELEMENTS:
                self.values.append(made)

    def loss(self, values: Sequence[Value]) -> Value:
        total = self.code.filled([], 0)
        for x in values:
            loops = range(len(x.shape))
            total = self.code.generic(
                len(loops), [(x, loops), self.over(x.shape, loops)], (total, []), PRODUCT
            )
        return total


def graph(seed: int, with_loss: bool) -> str:
    random = Random(seed)
    own = Generator(random, "f64" if with_loss or random.random() < 0.2 else "f32")
    own.grow()
    results = [own.values[-1], *random.choices(own.values, k=random.randrange(3))]
    return own.code.text([own.loss(results)] if with_loss else results)


def flags(seed: int) -> list[str]:
    random = Random(-seed)
    return [
        f"--processors={random.choice([1, 2, 2, 3, 8])}",
        f"--cpu={random.choice(['native', 'native', 'x86-64'])}",
        f"--backward={random.choice(['mirror', 'mirror', 'afresh'])}",
        f"--batch={random.choice([1, 8, 32])}",
    ]
