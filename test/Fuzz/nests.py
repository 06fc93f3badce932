"""Random affine loop nests, free of undefined behaviour.

The statements lean towards products, stencils and recurrences, so that most nests have tiles worth
checking. Now and then a pitch is too short or two arrays overlap, and the guard must notice.
"""

from dataclasses import dataclass, replace
from random import Random

# Every subscript is in [0, 48), and every pitch is at most 64.
PRELUDE = """
#include "kernel.h"
#include <math.h>
#include <string.h>
#define HELPER static __attribute__((noinline, optnone))
#define MAX(x, y) ((x) > (y) ? (x) : (y))
#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define TOOLS(T) \\
  static T fixed_##T[3][48][52], *table_##T[2][48], spare_##T[3][48 * 64]; \\
  HELPER void prepare_##T(const u32 *from, int pitch, int flaw) { \\
    T *all = (T *)fixed_##T, *rest = (T *)spare_##T; \\
    for (int i = 0; i < 3 * 48 * 52; i++) all[i] = (T)(from[i % 997] % 19) / 2; \\
    for (int i = 0; i < 3 * 48 * 64; i++) rest[i] = (T)(from[i % 991] % 23) / 2; \\
    for (int i = 0; i < 96; i++) \\
      table_##T[i % 2][i / 2] = spare_##T[i % 2] + i / 2 * 7 % 48 * pitch; \\
    if (flaw) table_##T[0][7] = table_##T[flaw > 0][4] + 1; \\
  } \\
  HELPER u64 finish_##T(void) { \\
    u64 hash = 0; \\
    T *all = (T *)fixed_##T, *rest = (T *)spare_##T; \\
    for (int i = 0; i < 3 * 48 * 52; i++) hash = (hash << 7 | hash >> 57) * 5 + bits(all[i]); \\
    for (int i = 0; i < 3 * 48 * 64; i++) hash = (hash << 7 | hash >> 57) * 5 + bits(rest[i]); \\
    return hash; \\
  } \\
  HELPER T *hide_##T(T *pointer) { return pointer; }
TOOLS(u32) TOOLS(double) TOOLS(float)
"""


@dataclass(frozen=True)
class Place:
    """The variables in scope. A loop's lies in [2, 45], and a short one's in [0, 2]."""

    loops: tuple[str, ...] = ()
    short: tuple[str, ...] = ()
    scalars: tuple[str, ...] = ()


class Nest:
    def __init__(self, random: Random, number: int) -> None:
        self.random = random
        self.number = number
        self.names = 0
        self.type = self.pick("u32", "u32", "double", "double", "float")
        self.index = self.pick("int", "int", "int", "long", "unsigned", "size_t")
        self.layout = self.pick("flat", "flat", "fixed", "vla", "rows")
        self.size = self.pick("n + 2", "n + 2", "n + 2", "37", "21")

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def cell(self, array: str, row: str, column: str) -> str:
        if array == "V":
            return f"V[{column}]"
        if self.layout == "flat" or (array == "Z" and self.layout == "rows"):
            return f"{array}[({row}) * w + {column}]"
        return f"{array}[{row}][{column}]"

    def near(self, at: Place, variable: str, share: float) -> str:
        if not self.chance(share):
            return variable
        if at.short and self.chance(0.6):
            return f"{variable} + {self.pick(*at.short)}"
        return f"{variable} {self.pick('- 1', '+ 1', '- 1', '+ 1', '- 2', '+ 2')}"

    def subscripts(self, at: Place, share: float) -> tuple[str, str]:
        pool = list(at.loops[-3:])
        while len(pool) < 2:
            pool.append(self.pick("2", "5", f"({self.size})", *pool))
        first, second = self.random.sample(range(len(pool)), 2)
        if first > second and self.chance(0.6):
            first, second = second, first
        row, column = self.near(at, pool[first], share), self.near(at, pool[second], share)
        if self.chance(0.05):
            column = self.pick(f"47 - {pool[second]}", f"{pool[second]} / 2", f"{pool[second]} % 2")
        return row, column

    def leaf(self, at: Place, target: tuple[str, str] | None) -> str:
        if at.scalars and self.chance(0.2):
            return self.pick(*at.scalars)
        if self.chance(0.08):
            variable = self.pick("n", *at.loops)
            return f"({self.type})({self.pick(variable, f'u[t[{variable}]]', 'alpha')})"
        array = self.pick("X", "Y", "Y", "Z", "Z", "V")
        if target and self.chance(0.8):
            row, column = (s if " " in s else self.near(at, s, 0.5) for s in target)
            return self.cell(array, row, column)
        return self.cell(array, *self.subscripts(at, 0.15))

    def value(self, at: Place, target: tuple[str, str] | None, leaves: int) -> str:
        if leaves == 1:
            return self.leaf(at, target)
        split = self.random.randint(1, leaves - 1)
        left, right = self.value(at, target, split), self.value(at, target, leaves - split)
        if self.type == "u32":
            forms = ["{} + {}", "{} * 3 + {}", "{} ^ {}", "{} * {}", "MAX({}, {})"]
        else:
            forms = ["({} + {}) / 2", "{} / 4 - {} / 2", "{} / 3 + {} / 2", "MIN({}, {})"]
            forms += [f"({self.type})sqrt(fabs({{}} + {{}}))"] * self.chance(0.3)
        return f"({self.pick(*forms).format(left, right)})"

    def term(self, at: Place) -> str:
        product = f"{self.leaf(at, None)} * {self.leaf(at, None)}"
        if self.type != "u32":
            product = self.pick(f"alpha * {product}", f"{product} * alpha")
        return self.pick(product, product, self.value(at, None, 2))

    def condition(self, at: Place) -> str:
        first, second = self.pick("n", *at.loops), self.pick("5", "m", *at.loops)
        return self.pick(
            f"{first} {self.pick('<', '>=', '!=', '==')} {second}",
            f"({first} + {second}) % 2",
            f"{first} > 3 && {second} < 20",
            f"{self.leaf(at, None)} < {self.leaf(at, None)}",
        )

    def assignment(self, at: Place) -> str:
        subscripts = self.subscripts(at, 0.05)
        target = self.cell(self.pick("X", "X", "X", "Y", "V"), *subscripts)
        if at.scalars and self.chance(0.4):
            target = self.pick(*at.scalars)
        if len(at.loops) + len(at.short) > 2 and self.chance(0.7):
            return f"{target} {self.pick('+=', '+=', '-=')} {self.term(at)};"
        if self.chance(0.1):
            return f"{target} = {self.pick('0', self.leaf(at, subscripts))};"
        return f"{target} = {self.value(at, subscripts, self.random.randint(1, 4))};"

    def statement(self, at: Place) -> str:
        if self.chance(0.85):
            return self.assignment(at)
        otherwise = f" else {self.assignment(at)}" if self.chance(0.5) else ""
        return f"if ({self.condition(at)}) {self.assignment(at)}{otherwise}"

    def loop(self, at: Place, depth: int) -> str:
        i = self.fresh("i")
        if at.loops and self.chance(0.12):
            header = f"for (int {i} = 0; {i} < {self.pick('3', '2 + (m & 1)')}; {i}++)"
            return f"{header} {self.block(replace(at, short=(*at.short, i)), depth - 1)}"
        first, end = self.pick("2", "2", "3"), self.pick(self.size, self.size, "m + 2")
        if at.loops and self.chance(0.3):
            outer = self.pick(*at.loops)
            first, end = self.random.choice(
                [(outer, end), (f"{outer} + 1", end), (first, outer), (first, f"{outer} + 1")]
            )
        step = self.pick(*[f"{i}++"] * 12, f"{i} += 2")
        header = f"for ({self.index} {i} = {first}; {i} < {end}; {step})"
        if self.chance(0.12):
            header = f"for ({self.index} {i} = {end} - 1; {i} >= {first}; {i}--)"
        return f"{header} {self.block(replace(at, loops=(*at.loops, i)), depth - 1)}"

    def block(self, at: Place, depth: int) -> str:
        parts = []
        if depth > 0 and self.chance(0.25):
            scalar = self.fresh("s")
            parts.append(f"{self.type} {scalar} = {self.pick('0', self.leaf(at, None))};")
            at = replace(at, scalars=(*at.scalars, scalar))
        if depth > 0 and self.chance(0.15):
            parts.append(self.statement(at))
        for _ in range(1 + self.chance(0.2)):
            parts.append(self.loop(at, depth) if depth > 0 else self.statement(at))
        if depth > 0 and at.scalars and self.chance(0.8):
            target = self.cell(self.pick("X", "Y"), *self.subscripts(at, 0))
            parts.append(f"{target} = {self.pick(*at.scalars)};")
        elif depth > 0 and self.chance(0.15):
            parts.append(self.statement(at))
        return "{\n" + "\n".join(parts) + "\n}"

    def time_loop(self, at: Place) -> str:
        """Sweeps whose buffers, or rows, may take turns."""
        at = replace(at, short=("turn",) * self.chance(0.3))
        sweeps = "\n".join(self.loop(at, self.random.choice([1, 2, 2])) for _ in range(2))
        turn = self.pick("turn ^ 1", "1 - turn", "!turn", "(turn + 1) % 3", "turn ^ (step != 5)")
        test = self.pick("turn", "step & 1", "step % 3 == 1")
        if self.chance(0.3):
            sweeps += "{ __auto_type old = X; X = Y; Y = old; }"
        elif self.chance(0.3):
            chosen = f"typeof(P) X = {test} ? P : Q, Y = {test} ? Q : P;"
            sweeps = f"typeof(X) P = X, Q = Y; {{ {chosen} {sweeps} }}"
        start = f"int step = 0, turn = {self.pick('0', '1')}"
        return f"for ({start}; step < m; step++, turn = {turn}) {{ {sweeps} }}"

    def body(self) -> str:
        at = Place(scalars=("last",) * self.chance(0.15))
        if self.chance(0.3):
            return self.time_loop(at)
        depths = [self.random.choice([2, 3, 3, 3, 4]) for _ in range(1 + self.chance(0.3))]
        return "\n".join(self.loop(at, depth) for depth in depths)

    def arrays(self) -> str:
        t = self.type
        spare = [f"hide_{t}(spare_{t}[{number}])" for number in range(3)]
        # b is a, or close to it, in the trials with overlaps.
        spare[1] = f"hide_{t}(b == a ? spare_{t}[0] : spare_{t}[1])"
        qualifier = "restrict" if self.chance(0.3) else ""
        vector = f"{t} *{qualifier} V = hide_{t}(fixed_{t}[2][0]);"
        if self.layout == "fixed":
            views = f"X = fixed_{t}[0], Y = fixed_{t}[1], Z = (void *){spare[2]}"
            return f"typedef {t} (*grid)[52]; grid {views}; {vector}"
        if self.layout == "rows":
            return f"{t} **X = table_{t}[0], **Y = table_{t}[1], *Z = {spare[2]}; {vector}"
        kind = f"{t} *" if self.layout == "flat" else f"typeof({t}[w]) *"
        named = [f"{kind} {name} = (void *){at};" for name, at in zip("XYZ", spare, strict=True)]
        return " ".join([*named, vector])

    def source(self) -> str:
        t = self.type
        too_short = "0" if self.layout == "vla" else "p < 0"
        return f"""
u64 kernel{self.number}(PARAMETERS) {{
  {self.pick("int", self.index)} w = {too_short} ? n / 2 + 2 : 49 + (m & 3);
  {t} alpha = {"3" if t == "u32" else f"({t})(m + 1) / 512"}, last = 1;
  prepare_{t}(c, w, k * (k & 1) * (p & 1));
  {self.arrays()}
  {self.body()}
  return finish_{t}() + bits(last) + bits({self.cell("X", "3", "4")});
}}
"""


def program(seed: int, kernels: int) -> str:
    random = Random(seed)
    sources = [Nest(random, number).source() for number in range(kernels)]
    names = "".join(f"kernel{number}, " for number in range(kernels))
    return f"{PRELUDE}{''.join(sources)}\nkernel *const kernels[] = {{{names}0}};\n"
