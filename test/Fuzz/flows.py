"""Random recursions and nests of kernels, free of undefined behaviour.

Each takes a few features that Heddle can run in parallel, and now and then gives one a flaw.
"""

from random import Random

Feature = tuple[str, str, str]  # Code before the calls, before each, and after each.


class Recursion:
    def __init__(self, random: Random, number: int) -> None:
        self.random = random
        self.number = number
        self.name = f"kernel{number}_search"
        self.state = f"g{number}"

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def mostly(self, sound: str, *flawed: str) -> str:
        return sound if self.random.random() < 0.8 else self.pick(*flawed)

    def marks(self) -> Feature:
        at = self.pick("(key + i) % 8", "i + depth", "t[i + depth] % 8")
        cell, other = f"{self.state}_mark[{at}]", f"{self.state}_mark[depth]"
        look = f"x += {self.state}_mark[key % 8];"
        swap = f"{{ u32 old = {cell}; {cell} = {other}; {other} = old; }}"
        undo = self.mostly("0", "1", "2")
        return self.random.choice(
            [
                (look, f"if ({cell}) continue; {cell} = 1;", f"{cell} = {undo};"),
                (look, f"{cell} += key;", f"{self.mostly(cell, other)} -= key;"),
                (look, f"{cell} ^= i + 1;", f"{cell} ^= {self.mostly('i + 1', 'i')};"),
                (look, swap, self.mostly(swap, "", f"{cell} = {other};")),
                (
                    look,
                    f"u32 saved = {cell}; {cell} = key;",
                    f"{self.mostly(cell, other)} = saved;",
                ),
            ]
        )

    def stack(self) -> Feature:
        path = f"{self.state}_path"
        last = self.mostly("j < depth", "j <= depth", "j < depth + 2")
        store = f"{self.mostly('', 'if (i & 1)')} {path}[depth] = key + i;"
        after = self.pick("", f"y += {path}[{self.mostly('depth', 'depth + 1')}];")
        return f"for (int j = 0; {last}; j++) x = x * 3 + {path}[j];", store, after

    def totals(self) -> Feature:
        total, best = f"{self.state}_sum[{self.pick('0', 'depth')}]", f"{self.state}_best"
        update = self.pick(
            f"{total} += key;",
            f"{total} ^= key;",
            f"if (key > {best}) {best} = key;",
            f"if (key % 3 == 0) {self.state}_last[key % 8] = depth;",
        )
        peek = self.mostly("", f"x += {total} + {best} + {self.state}_last[1];")
        return update + peek, self.pick("", update), self.pick("", update)

    def cells(self) -> Feature:
        before = self.pick("a[lo] += key;", "x += a[lo];", "a[lo] = b[lo] + 1;", "x += b[lo + k];")
        merge = "for (int j = lo; j < hi; j++) a[j] = a[j] * 3 + x;"
        after = self.mostly("", "a[from] ^= y;", "x += a[from];", "a[lo] += 1;")
        return self.pick(before, merge, f"if (depth == levels) {merge}"), "", after

    def locals(self) -> Feature:
        fill = self.mostly("own = *in;", "", "if (i == 0) own = *in;")
        look = self.mostly("", "y += own.cell[1];")
        return (
            "x += in->cell[key % 4];" + self.pick("", "in->cell[1] += key;"),
            (f"{fill} own.cell[i] += key;"),
            look,
        )

    def combine(self) -> str:
        return self.pick(
            "y = y * 5 + r;",
            "y += r + got;",
            "if (r > y) { y = r; x += i; }",
            "sum = sum * 0.7 + r;",
            "y = got < y ? got : y;",
            "last = before; before = r;",
            "if (i != 1) before = r + got;",
            "results[i] = r;",
            self.mostly("y ^= r;", "if (r % 7 == 0) return r;", "key += r & 1;"),
        )

    def source(self) -> str:
        kinds = [self.marks, self.stack, self.totals, self.cells, self.locals]
        chosen = self.random.sample(kinds, self.random.choice([0, 1, 1, 1, 2, 2]))
        features = [kind() for kind in chosen]
        first, before, after = ("\n".join(part[i] for part in features) for i in range(3))
        if self.marks in chosen and len(chosen) > 1:
            # A skipped call must not leave another feature half done.
            before = "\n".join(sorted((f[1] for f in features), key=lambda s: "continue" not in s))
        ways = self.random.choice([2, 2, 3])
        end = self.mostly("0", "1")
        call = f"""int from = lo + (hi - lo) * i / {ways};
          int to = lo + (hi - lo) * (i + 1) / {ways} + {end};
          {before}
          u32 r = {self.name}(a, b, t, &own, &got, from, to, k, depth + 1, levels, key * 7 + i);
          {after} {self.combine()} {self.pick("", self.combine())}"""
        loop = self.pick("", "#pragma nounroll")
        state = self.state
        return f"""
static u32 {state}_mark[16], {state}_path[16], {state}_sum[8], {state}_last[8], {state}_best;
static u32 {self.name}(u32 *a, u32 *b, const int *t, struct cells *in, u32 *out, int lo, int hi,
                       int k, int depth, int levels, u32 key) {{
  u32 x = key, y = 0, got = 0, last = 0, before = 0, results[3] = {{0}};
  double sum = 0;
  struct cells own = {{{{0}}}};
  {self.mostly("*out = key;", "if (key & 1) *out = key;", "*out += key;")}
  {first}
  if (depth == levels)
    return slowly(x);
{loop}
  for (int i = 0; i < {ways}; i++) {{
    {call}
  }}
  return x + y * 3 + last + before + (u32)bits(sum) + results[0] + results[{ways - 1}];
}}
u64 kernel{self.number}(PARAMETERS) {{
  struct cells start = {{{{1, 2, 3, 4}}}};
  u32 got = 0;
  for (int i = 0; i < 16; i++)
    {state}_mark[i] = i % 5 == 0 ? i : 0;
  u64 hash = {self.name}(a, b, t, &start, &got, 0, 4 * n, k, 0, 2 + m % 3, m);
  return hash + got + checksum(start.cell, 4) + checksum({state}_mark, 16) * 3 + {state}_best +
         checksum({state}_path, 16) * 5 + checksum({state}_sum, 8) + checksum({state}_last, 8) * 7;
}}
"""


class Nest:
    def __init__(self, random: Random, number: int) -> None:
        self.random = random
        self.number = number

    def block(self) -> str:
        return self.random.choice(
            [
                "rows[i * 8 + j]",
                "rows[t[i + j]]",
                "rows[j]",
                "a + (i * pitch + j) * edge",
                "a + (i * pitch + j) * edge - 1",
                "a + ((i - 1) * pitch + j) * edge",
                "b + (j * pitch + i) * edge + k",
                "c + u[i] * 16",
            ]
        )

    def statement(self) -> str:
        name = self.random.choice(["stir", "stir_inline"])
        call = f"{name}({self.block()}, {self.block()}, edge, pitch)"
        return self.random.choice(
            [
                f"{call};",
                f"{call};",
                f"x = x * 3 + {call};",
                f"if (t[j] & 1) {call};",
                f"{{ u32 r = {call}; if (r > y) y = r, x += j; }}",
                f"d[i] = d[i] * 0.5 + {call};",
                f"{call}; x += *({self.block()});",
                f"*({self.block()}) += i; {call};",
                f"{call}; if (t[i + j] == 7) break;",
                f"rows[j] = rows[t[i]]; {call};",
            ]
        )

    def source(self) -> str:
        inner = "\n".join(self.statement() for _ in range(self.random.randint(1, 3)))
        return f"""
u64 kernel{self.number}(PARAMETERS) {{
  u32 x = 0, y = 0;
  int edge = 2 + m % 4, pitch = p + {self.random.choice([0, 24])};
  for (int i = 0; i < n % 8; i++) {{
    for (int j = 0; j < 1; j++) {self.random.choice(["{}", "{" + self.statement() + "}"])}
    for (int j = {self.random.choice(["0", "i"])}; j < 2 + n % 7; j++) {{
      {inner}
    }}
  }}
  return (u64)x << 32 | y;
}}
"""


PRELUDE = """#include "kernel.h"
struct cells { u32 cell[4]; };
static __attribute__((noinline)) u32 slowly(u32 x) {
  for (int round = 0; round < 200; round++)
    x = (x ^ x >> 15) * 0x2c1b3c6d + 1;
  return x;
}
static inline __attribute__((always_inline))
u32 stir_inline(u32 *to, const u32 *from, int edge, int pitch) {
  u32 carry = 0;
  for (int i = 0; i < edge; i++)
    for (int j = 0; j < edge; j++)
      carry = to[i * pitch + j] = slowly(to[i * pitch + j] + from[i * pitch + j] + carry);
  return carry;
}
static __attribute__((noinline)) u32 stir(u32 *to, const u32 *from, int edge, int pitch) {
  return stir_inline(to, from, edge, pitch);
}
"""


def program(seed: int, kernels: int) -> str:
    random = Random(seed)
    sources = [
        (Recursion if random.random() < 0.65 else Nest)(random, number).source()
        for number in range(kernels)
    ]
    names = "".join(f"kernel{number}, " for number in range(kernels))
    return f"{PRELUDE}{''.join(sources)}\nkernel *const kernels[] = {{{names}0}};\n"
