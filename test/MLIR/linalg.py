"""Writes a function on tensors, as text. A size of -K stands for K times the batch size."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple[int, ...]
    element: str

    @property
    def type(self) -> str:
        sizes = "".join("?x" if size < 0 else f"{size}x" for size in self.shape)
        return f"tensor<{sizes}{self.element}>"


Subscripts = Sequence[int | str]
Operand = tuple[Value, Subscripts]


def listed(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


def subscript(given: int | str) -> str:
    return f"d{given}" if isinstance(given, int) else given


@dataclass
class Function:
    element: str
    arguments: list[Value] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    def emit(self, text: str) -> str:
        """A T that stands alone is the element type."""
        self.lines.append(f"  %v{len(self.lines)} = {text}".replace(" T", f" {self.element}"))
        return f"%v{len(self.lines) - 1}"

    def tensor(self, shape: Sequence[int], text: str) -> Value:
        """The text ends where the result's type is due."""
        own = Value("", tuple(shape), self.element)
        return Value(self.emit(f"{text} {own.type}"), own.shape, own.element)

    def argument(self, shape: Sequence[int], element: str = "") -> Value:
        own = Value(f"%a{len(self.arguments)}", tuple(shape), element or self.element)
        self.arguments.append(own)
        if -1 in shape and not any("%batch" in line for line in self.lines):
            at = self.emit(f"arith.constant {list(shape).index(-1)} : index")
            self.lines.append(f"  %batch = tensor.dim {own.name}, {at} : {own.type}")
        return own

    def size(self, size: int) -> str:
        if size >= 0:
            return str(size)
        return self.emit(
            f"arith.muli %batch, {self.emit(f'arith.constant {-size} : index')} : index"
        )

    def number(self, value: float) -> str:
        return self.emit(f"arith.constant {value:.6e} : T")

    def filled(self, shape: Sequence[int], value: float) -> Value:
        sizes = listed([self.size(each) for each in shape if each < 0])
        empty = self.tensor(shape, f"tensor.empty({sizes}) :")
        fill = f"linalg.fill ins({self.number(value)} : T) outs({empty.name} : {empty.type}) ->"
        return self.tensor(shape, fill)

    def generic(self, loops: int, inputs: Sequence[Operand], start: Operand, body: str) -> Value:
        """A number among the subscripts is that loop. The body has %x, %y and %old, and sets %r."""
        names = listed([f"d{loop}" for loop in range(loops)])
        maps = [
            f"affine_map<({names}) -> ({listed([subscript(each) for each in at])})>"
            for _, at in [*inputs, start]
        ]
        kinds = ['"parallel"' if loop in start[1] else '"reduction"' for loop in range(loops)]
        values = [value for value, _ in inputs]
        scalars = [f"%{name}: {each.element}" for name, each in zip("xy", values, strict=False)]
        ins = f"ins({listed([x.name for x in values])} : {listed([x.type for x in values])})"
        return self.tensor(
            start[0].shape,
            f"linalg.generic {{indexing_maps = [{listed(maps)}],"
            f" iterator_types = [{listed(kinds)}]}}"
            f"\n    {ins if values else ''} outs({start[0].name} : {start[0].type}) {{"
            f"\n  ^bb0({listed([*scalars, '%old: T'])}):\n    "
            + body.replace("; ", "\n    ")
            + "\n    linalg.yield %r : T\n  } ->",
        )

    def map(self, body: str, x: Value, y: Operand | None = None) -> Value:
        own = range(len(x.shape))
        inputs = [(x, own), y] if y else [(x, own)]
        return self.generic(len(own), inputs, (self.filled(x.shape, 0), own), body)

    def text(self, results: Sequence[Value]) -> str:
        arguments = listed([f"{each.name}: {each.type}" for each in self.arguments])
        types = listed([each.type for each in results])
        last = f"  return {listed([each.name for each in results])} : {types}\n}}\n"
        return "\n".join([f"func.func @main({arguments}) -> ({types}) {{", *self.lines, last])
