"""Random C functions, free of undefined behaviour, that are nearly or just barely parallel.

Data is unsigned or floating-point, so it may hold anything. Indices are in range by construction.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random

from indices import (
    SHAPE_M,
    SHAPE_N,
    Index,
    Indices,
    K,
    M,
    N,
    P,
    choice,
    constant,
    small,
)

LOCAL_WORDS = 80
ORDERS = ["<", "<=", ">", ">="]
# In these, X and Y are words, R is a real, C is a condition and I is the loop's counter.
FOLDS = [
    ("u32", "V += X;"),
    ("u64", "V -= X;"),
    ("uint8_t", "V += X;"),
    ("u32", "V *= X | 1;"),
    ("u32", "V ^= X; if (C) V ^= Y;"),
    ("u32", "V |= 1U << (X & 31);"),
    ("u32", "V &= ~(1U << (X & 31));"),
    ("u32", "V = X - V;"),
    ("u32", "V += X; V ^= Y;"),
    ("u32", "V = C ? V + X : Y;"),
    ("u32", "V = V * 1664525 + 1013904223; a[I] = V;"),
    ("u32", "a[I] += V; V = X;"),
    ("u32", "if (C) V++; b[I] = V;"),
    ("u32", "a[I] = V; V += (u32)p;"),
    ("uint8_t", "a[V] = X; V += 8 * k + 1;"),
    ("uint8_t", "if (C) a[V++] = X;"),
    ("int", "V = (int)X < V ? (int)X : V;"),
    ("u32", "if (X > V) V = X; if (Y < V) V = Y;"),
    ("_Bool", "V = V && C;"),
    ("_Bool", "V = C || V;"),
    ("_Bool", "V = !V; if (V) a[I] = X;"),
    ("u32", "if (C) V = X;"),
    ("u32", "if (C) V = X; else if (X & 2) V = Y;"),
    ("u32", "V = X;"),
    ("u32", "if (C) V = 1;"),
    ("u64", "if (C) V++;"),
    ("u64", "if (C) V += X; if (Y & 1) V -= 3;"),
    ("u64", "if (C) V += X; else if (Y == 3) V = 0;"),
    ("u64", "a[(int8_t)V] = X; V = (int8_t)V + (u64)m;"),
    ("double", "if (C) V = R;"),
    ("double", "V += R;"),
    ("double", "V = __builtin_fmax(V, __builtin_fabs(R));"),
]
# W is the candidate, V the best so far, T the test that W beats V, and A the best's place.
SELECTIONS = [
    "if (T) V = W;",
    "if (T) { V = W; A = I; }",
    "if (T) { V = W; A = X; }",
    "A = T ? I : A; V = T ? W : V;",
    "V = T ? V : W;",
    "if (!(T)) { V = W; A = I; }",
    "if (C && T) { V = W; A = I; }",
    "if (T && C) { V = W; A = I; }",
    "if (T || C) { V = W; A = I; }",
    "if (T) { V = W; if (C) A = I; }",
    "if (T) { V = W; A++; }",
    "if (T) { V = W; a[I] = X; }",
    "if (T) A = I; if (W < V) V = W;",
    "if (T) { V = W; A = I; } else if (W == V) A = X;",
    "if (T) V = W; if (W == V) A = I;",
    "if (T) { V = W; A = I; } W = -W; if (T) { V = W; A = X; }",
]
# How a and b come to point into the fresh allocations x and y.
FLOWS = [
    "u32 *first = x, *second = y;",
    "u32 *first = x, *second = k > 1 ? x : y;",
    "u32 *pair[2] = {x, y}; u32 *first = pair[k < -1], *second = pair[1];",
    "static u32 *kept; kept = x; if (k & 2) y = kept; u32 *first = kept, *second = y;",
    "u32 *first = x, *second = y; for (int i = 0; i < k; i++) second = first, first = y;",
    "u32 *first = x, *second = (u32 *)((uintptr_t)x ^ (k & 2 ? 0 : (uintptr_t)x ^ (uintptr_t)y));",
]


@dataclass(frozen=True)
class Place:
    """Where in a function a statement stands."""

    counters: tuple[Index, ...] = ()
    # The index that each array is mostly used at, here.
    homes: dict[str, Index] = field(default_factory=dict)
    values: tuple[str, ...] = ("(u32)k",)


class Function:
    def __init__(self, random: Random, name: str, call_depth: int = 0) -> None:
        self.random, self.name, self.call_depth = random, name, call_depth
        self.pick, self.indices = random.choice, Indices(random)
        self.helpers: list[str] = []
        self.declarations: list[str] = []
        self.results: list[str] = []
        self.names = 0
        # Such a function has little but stores, so that nothing else keeps its loops serial.
        self.odd_indices = self.chance(0.35)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def new_name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def variable(self, kind: str, first: str) -> str:
        """A local, a global or an element of an argument."""
        home = self.pick(["local"] * 3 + ["global", "element"])
        if home == "element" and kind in ("u32", "double"):
            return f"{'c' if kind == 'u32' else 'd'}[{self.pick(['k', '-9', 'n'])}]"
        if home == "global":
            name = self.new_name(f"{self.name}_v")
            self.helpers.append(f"{kind} {name};")
            self.declarations.append(f"{name} = {first};")
        else:
            name = self.new_name("v")
            self.declarations.append(f"{kind} {name} = {first};")
        if self.chance(0.9):
            self.results.append(f"bits({name})" if kind in ("float", "double") else name)
        return name

    # Expressions

    def element(self, array: str, at: Place) -> str:
        if array not in at.homes:
            at.homes[array] = self.indices.fitting(lambda: self.indices.flattened(at.counters))
            if self.odd_indices and self.chance(0.5):
                plain = at.homes[array]
                at.homes[array] = self.indices.fitting(
                    lambda: self.indices.perturbed(plain, at.counters)
                )
        index = home = at.homes[array]
        if self.chance(0.4 if self.odd_indices else 0.2):
            index = self.indices.fitting(lambda: self.indices.perturbed(home, at.counters))
        return f"{array}[{index}]"

    def row_element(self, at: Place) -> str:
        i, j = (*at.counters, M, K)[:2]
        row = self.indices.fitting(
            lambda: self.pick([i, i, i, i + 1, j, small(f"t[{i}]")]), least=0, most=127
        )
        return f"rows[{row}][{self.pick([j, j, j, j + 1, i, constant(0)])}]"

    def word(self, at: Place) -> str:
        options: list[Callable[[], str]] = [
            lambda: self.element("b", at),
            lambda: self.element("b", at),
            lambda: self.element(self.pick("ac"), at),
            lambda: f"b[{self.indices.fitting(lambda: self.indices.any(at.counters))}]",
            lambda: f"(u32){self.pick([*at.counters, N])}",
            lambda: self.pick(at.values),
            lambda: f"({self.word(at)} {self.pick(['+', '^', '* 3 -'])} {self.word(at)})",
        ]
        return self.row_element(at) if self.chance(0.03) else self.pick(options)()

    def real(self, at: Place) -> str:
        value = self.element(self.pick("eeed"), at)
        return self.pick([value, value, f"({value} * 0.5)", f"__builtin_sqrt({value})"])

    def condition(self, at: Place) -> str:
        options: list[Callable[[], str]] = [
            lambda: self.indices.comparison(at.counters),
            lambda: f"{self.indices.comparison(at.counters)} && {self.condition(at)}",
            lambda: f"{self.word(at)} & {self.pick([1, 4])}",
            lambda: f"{self.word(at)} == 3",
            lambda: f"{self.real(at)} > 0.5",
        ]
        return f"({self.pick(options)()})"

    def expand(self, template: str, at: Place, **names: str) -> str:
        names |= {"X": self.word(at), "Y": self.word(at), "R": self.real(at)}
        names |= {"C": self.condition(at), "I": str((*at.counters, K)[0])}
        return re.sub(r"\b[A-Z]\b", lambda letter: names[letter[0]], template)

    # Statements

    def store(self, at: Place) -> str:
        target = self.row_element(at) if self.chance(0.15) else self.element(self.pick("aac"), at)
        return f"{target} {self.pick(['=', '=', '+=', '^='])} {self.word(at)};"

    def update(self, at: Place) -> str:
        return f"{self.element('a', at)} = {self.element('a', at)} * 3 + {self.pick(at.values)};"

    def other_store(self, at: Place) -> str:
        options: list[Callable[[], str]] = [
            lambda: f"{self.element('d', at)} {self.pick(['=', '+='])} {self.real(at)};",
            lambda: f"{self.element(self.pick('tuu'), at)} = {self.word(at)} & 63;",
            lambda: f"{self.element('((uint8_t *)a)', at)} = {self.word(at)};",
            lambda: f"__builtin_memset(&{self.element('a', at)}, k, {self.pick('m4')} * 4);",
            lambda: (
                f"__builtin_memmove(&{self.element('a', at)}, &{self.element('b', at)}, m * 4);"
            ),
        ]
        return self.pick(options)()

    def histogram(self, at: Place) -> str:
        bucket = self.pick([f"{self.word(at)} & 15", f"(uint8_t){self.word(at)}", "k"])
        target = f"c[{self.pick([bucket, bucket, self.element('t', at), *at.counters[1:]])}]"
        updates = ["H++;", "H -= X;", "H |= X;", "H &= X;", "H ^= X;", "H = X - H;", "H += c[0];"]
        updates += ["H = H < X ? H : X;", "H = (int)H > (int)X ? H : X;", "H++; c[17] += X;"]
        return self.expand(self.pick([*updates, "H++; c[3] ^= X;", "a[I] = H++;"]), at, H=target)

    def fold(self, at: Place) -> str:
        kind, template = self.pick(FOLDS)
        return self.expand(template, at, V=self.variable(kind, self.pick(["0", "1", "k"])))

    def selection(self, at: Place) -> str:
        kind = self.pick(["int", "u32", "double", "double", "float"])
        is_real = kind in ("double", "float")
        best = self.variable(kind, self.pick(["k", "0", "e[k]" if is_real else "b[k]"]))
        template = self.pick(SELECTIONS).replace("T", f"W {self.pick(ORDERS)} V")
        candidate = self.real(at) if is_real else f"(int8_t){self.word(at)}"
        body = self.expand(template, at, V=best, W="w", A=self.variable("u32", "-1"))
        return f"{{ {kind} w = {candidate}; {body} }}"

    def indexed_selection(self, at: Place) -> str:
        """Keeps only the place of the best, and computes its key again."""
        best = self.variable(self.pick(["int", "long", "uint8_t"]), self.pick(["0", "m"]))
        key = self.pick(["e[%]", "b[%]", "(int8_t)b[%]", "__builtin_fabs(e[%])", "e[t[%]]", "a[%]"])
        i = (*at.counters, M)[self.pick([0, -2 if at.counters else 0])]
        other = self.pick([i, i, i, i + 1])
        test = f"{key.replace('%', str(other))} {self.pick(ORDERS)} {key.replace('%', best)}"
        return f"if ({self.pick(['', '', '!'])}({test})) {best} = {i};"

    def matrix_update(self, at: Place) -> str:
        """Works across the diagonal, or from one row into the others."""
        i = at.counters[0].signed()
        j = Index(self.new_name("i"), 0, 63)
        pitch = self.pick([M, P, constant(20), M + 1])
        if self.chance(0.5):
            test = self.pick(["1", f"{j} != {i}"])
            first, end = self.pick([(i + 1, M), (i, M), (constant(0), i), (constant(0), M)])
            source = (j + self.pick([0, 0, 0, 1])) * pitch + (i + self.pick([0, 0, 0, -1]))
            update = self.pick(["O = S + X;", "O = S = X;", "u32 old = O; O = S; S = old;"])
        else:
            test = f"{i} != {self.pick([K + 3, K + 3, M, constant(0)])}"
            first, end = constant(0), self.pick([M, M, M + 1])
            source, update = (K + self.pick([3, 3, 3, 2])) * pitch + j, "O -= S * X;"
        body = self.expand(update, at, O=f"a[{i * pitch + j}]", S=f"a[{source}]")
        loop = f"for (int {j} = {first}; {j} < {end}; {j}++) if ({test}) {{ {body} }}"
        return f"if ({i} < {self.pick([M, N])}) {loop}"

    def cases(self, at: Place) -> str:
        arms = [f"case {arm}: {self.pick([self.store, self.fold])(at)} break;" for arm in range(3)]
        return f"switch ({self.word(at)} % {self.pick([3, 4])}) {{ {' '.join(arms)} }}"

    def scratch(self, at: Place) -> str:
        """Fills an array, perhaps not all of it or not every time, and reads it back."""
        array, opening = self.new_name("work"), ""
        closing = ""
        home = self.pick(["argument"] * 3 + ["function", "global", "iteration", "heap"])
        if home == "argument":
            array = "c"
        elif home == "iteration":
            opening = f"u32 {array}[{LOCAL_WORDS}] = {{0}};"
        elif home == "heap":
            opening = f"u32 *{array} = __builtin_calloc({LOCAL_WORDS}, 4);"
            closing = f"__builtin_free({array});"
        elif home == "global":
            array = f"{self.name}_{array}"
            self.helpers.append(f"static u32 {array}[{LOCAL_WORDS}];")
        else:
            self.declarations.append(f"u32 {array}[{LOCAL_WORDS}] = {{7}};")
            if self.chance(0.5):
                self.results.append(f"checksum({array}, {LOCAL_WORDS})")

        def visit(statement: str, usual: float) -> str:
            header, j = self.plain_header(M) if self.chance(usual) else self.header(at)
            inner = replace(at, counters=(*at.counters, j), homes={})
            odd = [j + 1, j * 2, M - j + 15, j - 1, j.shrunk("/ 2"), M, small(f"t[{j}]")]
            own, other = (
                self.indices.fitting(
                    lambda: j if self.chance(usual) else self.pick(odd), 0, LOCAL_WORDS - 1
                )
                for _ in range(2)
            )
            guard = "" if self.chance(usual) else "if (C) "
            text = self.expand(guard + statement, inner, S=f"{array}[{own}]", O=f"{array}[{other}]")
            return f"{header} {{ {text} }}\n"

        steps = [f"{array}[{self.pick('0m')}] = {self.word(at)};\n"] if self.chance(0.3) else []
        steps.append(visit(self.pick(["S = X;", "S = X;", "S = X; sum += O;"]), 0.8))
        if self.chance(0.3):
            steps.append(visit(self.pick(["S += O * 3;", "S = X;"]), 0.6))
        steps.append(visit("sum = sum * 3 + S;", 0.75))
        steps.append(f"{self.element('a', at)} = sum;")
        return f"{{ u32 sum = 0; {opening}\n{''.join(steps)} {closing} }}"

    def branch(self, at: Place) -> str:
        otherwise = f" else {{ {self.statement(at)} }}" if self.chance(0.3) else ""
        return f"if {self.condition(at)} {{ {self.statement(at)} }}{otherwise}"

    def call(self, at: Place) -> str:
        helper = Function(self.random, self.new_name(f"{self.name}_helper"), self.call_depth + 1)
        self.helpers.append(helper.define("static " if self.chance(0.7) else ""))
        pointers = list("abc") if at.counters else self.random.sample("abc", 3)
        pointers += self.random.sample("de", 2)
        if self.chance(0.2):
            pointers[self.random.randrange(3)] = self.pick("abc")
        if at.counters:
            at.homes.setdefault(
                "a", self.indices.fitting(lambda: at.counters[0] * self.pick([M, P]))
            )
        moved = [
            f"&{self.element(name, at)}" if self.chance(0.8 if at.counters else 0.3) else name
            for name in pointers
        ]
        size = M if at.counters else self.pick([N, N, M, SHAPE_N, f"{self.pick(at.values)} & 31"])
        return f"(u32){helper.name}({', '.join(moved)}, t, u, s, rows, {size}, m, p, k)"

    def statement(self, at: Place) -> str:
        kinds: list[Callable[[Place], str]] = [self.store] * 4
        kinds += [self.other_store, self.update, self.branch, self.branch]
        if self.odd_indices:
            kinds += [self.update] * 4
        else:
            kinds += [self.fold, self.selection] * 3 + [self.histogram] * 2
            kinds += [self.indexed_selection, self.cases]
        if len(at.counters) + self.call_depth < 3:
            kinds += [self.loop] * (4 if len(at.counters) == 1 else 1)
        if len(at.counters) == 1 and self.call_depth == 0:
            kinds += [self.scratch] * 4 + [self.matrix_update] * 2
            kinds += [lambda here: f"{self.element('c', here)} += {self.call(here)};"]
            kinds += [lambda here: f"{self.call(here)};"]
        return self.pick(kinds)(at)

    # Loops

    def plain_header(self, end: Index) -> tuple[str, Index]:
        name = self.new_name("i")
        return f"for (int {name} = 0; {name} < {end}; {name}++)", Index(name, 0, end.most - 1)

    def header(self, at: Place) -> tuple[str, Index]:
        first, end = self.pick([constant(0)] * 3 + [constant(1), K + 3]), N
        if at.counters:
            i = at.counters[-1].signed()
            shapes = [(first, M)] * 5 + [(first, SHAPE_M), (first, constant(4)), (first, i)]
            shapes += [(i, N), (i + 1, M), (first, small(f"u[{i}]"))]
            shapes += [(small(f"t[{i}]"), small(f"t[{i + 1}]"))] * 2
            first, end = self.pick([shape for shape in shapes if shape[1].within(0, 63)])
        elif self.chance(0.3):
            end = self.pick([SHAPE_N, SHAPE_N, constant(40), choice("n < 20", N, constant(20))])
        name = self.new_name("i")
        kind = self.pick(["int"] * 4 + ["long", "unsigned", "size_t", "short", "uint8_t"])
        step = self.pick([f"{name}++"] * 6 + [f"{name} += 2", f"{name} += (k & 3) + 1"])
        forms = [f"{name} = {first}; {name} < {end}; {step}"] * 5
        forms += [
            f"{name} = {first}; {name} <= {end}; {step}",
            f"{name} = {end}; {name}-- > {first};",
        ]
        if end in (N, M):
            forms += [f"{name} = 0; {name} != {end}; {name}++"]
        if self.chance(0.1):
            return self.pointer_header(name, first, end)
        form = self.pick(forms)
        least = 0 if "!=" in form else first.least
        return f"for ({kind} {form})", Index(name, least, end.most, kind in ("unsigned", "size_t"))

    def pointer_header(self, name: str, first: Index, end: Index) -> tuple[str, Index]:
        start, stop = f"b + {first}", f"b + {end}"
        forms = [f"{start}; {name} < {stop}; {name} += {self.pick('113')}"]
        forms += [f"{stop}; {name} > {start}; {name}--"]
        return f"for (u32 *{name} = {self.pick(forms)})", Index(
            f"({name} - b)", first.least, end.most
        )

    def loop(self, at: Place) -> str:
        header, counter = self.header(at)
        inner = Place((*at.counters, counter), {}, at.values)
        body = [self.statement(inner) for _ in range(self.pick([1, 1, 1, 2, 2, 3]))]
        if self.chance(0.06):
            body.insert(1, f"if {self.condition(inner)} {self.pick(['continue', 'break'])};")
        if not at.counters and self.chance(0.12):
            # A pointer that walks, hiding the parameter of the same name.
            array, step = self.pick("ac"), self.pick(["1", "-1", "k", "2"])
            walk = f"u32 *from = {array}; {{ u32 *{array} = from;"
            return f"{{ {walk} {header} {{\n{' '.join(body)} {array} += {step};\n}} }} }}"
        return "\n".join([f"{header} {{", *body, "}"])

    def sequence(self) -> str:
        """Calls, loops and single statements that share some memory and values."""
        at, steps = Place(), []
        for _ in range(self.random.randint(2, 4)):
            if self.chance(0.5):
                value = self.variable("u32", "0")
                step = f"{value} = {self.call(at)};"
                at = replace(at, values=(*at.values, value))
            else:
                step = self.loop(at)
            steps.append(f"if {self.condition(at)} {{ {step} }}" if self.chance(0.15) else step)
            if self.chance(0.3):
                resize = f"s->n = {self.word(at)} & 31;"
                steps.append(self.pick([self.store(at), self.other_store(at), resize]))
        if self.chance(0.25):
            swap = self.pick(["", "u32 *old = a; a = b; b = old;"])
            steps = ["for (int round = 0; round <= (m & 3); round++) {", *steps, swap, "}"]
        return "\n".join(steps)

    def define(self, linkage: str) -> str:
        is_sequence = self.call_depth == 0 and self.chance(0.25)
        body = self.sequence() if is_sequence else self.loop(Place())
        lines = [
            *self.helpers,
            f"{linkage}__attribute__((noinline)) u64 {self.name}(PARAMETERS) {{",
        ]
        lines += [*self.declarations, body, "u64 hash = 0;"]
        lines += [f"hash = hash * 1000003 + {result};" for result in self.results]
        return "\n".join([*lines, "return hash;", "}\n"])


def kernel(random: Random, name: str) -> str:
    if random.random() < 0.8:
        return Function(random, name).define("")
    # The arrays are allocated in sight of the compiler, which may then prove them distinct.
    inner = Function(random, f"{name}_inner").define(random.choice(["", "static "]))
    return f"""{inner}u64 {name}(PARAMETERS) {{
size_t bytes = 2 * MARGIN * sizeof(u32);
u32 *const one = __builtin_malloc(bytes), *const two = __builtin_malloc(bytes), *x = one, *y = two;
__builtin_memcpy(x, a - MARGIN, bytes);
__builtin_memcpy(y, b - MARGIN, bytes);
{random.choice(FLOWS)}
u64 hash = {name}_inner(first + MARGIN, second + MARGIN, c, d, e, t, u, s, rows, n, m, p, k);
hash += checksum(one, 2 * MARGIN) * 3 + checksum(two, 2 * MARGIN);
__builtin_free(one);
__builtin_free(two);
return hash;
}}
"""


def program(seed: int, count: int) -> str:
    """Each kernel depends on the seed and its own number alone."""
    names = [f"kernel{number}" for number in range(count)]
    parts = [kernel(Random(f"{seed} {name}"), name) for name in names]
    table = f"kernel *const kernels[] = {{{', '.join(names)}, 0}};\n"
    return "\n".join(['#include "kernel.h"\n', *parts, table])
