"""Random C loops with a serial part, free of undefined behaviour.

An iteration takes a word x, does some serial things, works out r, and does some more. Exits,
stores and uses of a scratch array may come on either side of the work.
"""

from random import Random

PRELUDE = """#include "kernel.h"
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
struct node { struct node *next; u32 value, result; };
static __attribute__((noinline)) u32 slowly(u32 x) {
  for (int round = 0; round < 60; round++)
    x = (x ^ x >> 15) * 0x2c1b3c6d + 1;
  return x;
}
static __attribute__((noinline)) struct node *list_of(const u32 *words, int n) {
  struct node *first = 0;
  for (int i = 0; i < n; i++) {
    struct node *fresh = malloc(sizeof *fresh);
    *fresh = (struct node){first, words[i], 0};
    first = fresh;
  }
  return first;
}
static __attribute__((noinline)) u64 discard(struct node *at) {
  u64 hash = 0;
  for (struct node *next; at; at = next) {
    hash = hash * 31 + at->value * 3 + at->result;
    next = at->next;
    free(at);
  }
  return hash;
}
"""


class Kernel:
    def __init__(self, random: Random, number: int) -> None:
        self.random = random
        self.name = f"kernel{number}"
        self.way = self.pick("count", "count", "sentinel", "list", "consume")
        self.cell = "at->value" if self.way in ("list", "consume") else "a[i]"
        self.scratch = self.pick("", "", "inner", "outer", "c")

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def leave(self, word: str) -> str:
        test = f"{word} % {self.pick('8', '16', '32')} == 3"
        noted = f"{{ hash += {word} + state; break; }}"
        return f"if ({test}) {self.pick('break;', 'break;', noted, 'goto done;', 'continue;')}"

    def early(self) -> str:
        return self.pick(
            "state += x; x ^= state;",
            "state = state * 69069 + 1; x += state;",
            "x += rand();",
            "if (x & 1) x += lrand48();",
            "x += counts[x % 8]++;",
            "for (u32 j = 0; j < x % 3; j++) state = state * 5 + b[j]; x += state;",
            f"{self.cell} += i;",
            self.leave("x"),
        )

    def work(self) -> str:
        if self.scratch:
            cells = self.scratch
            fill = self.pick("x + j", "state = state * 69069 + x", "rand()")
            stir = f"for (int j = 0; j <= m; j++) {cells}[j] = slowly({cells}[j] + r);"
            return (
                f"{'u32 inner[16];' if cells == 'inner' else ''}"
                f"for (int j = 0; j <= m; j++) {cells}[j] = {fill};"
                f"u32 r = 0; for (int j = 0; j <= m; j++) r += slowly({cells}[j]);"
                f"{self.pick('', stir + f' r ^= {cells}[0];')}"
            )
        return self.pick(
            "u32 r = slowly(x);",
            "u32 r = slowly(slowly(x) + b[i]);",
            "u32 r = x; for (u32 j = 0; j <= x % 4; j++) r = slowly(r + j);",
            "u32 r = slowly(x); r += bits(log((int)(r % 32) - 1.0));",
            "u32 r = slowly(x + bits(d[i] = sqrt(d[i] + 1) - 2));",
        )

    def late(self) -> str:
        linked = self.way in ("list", "consume")
        return self.pick(
            f"{self.cell} = r;",
            f"{self.cell} += r % 2;",
            "at->result = r;" if linked else "b[i] = r;",
            "total += r % 64; if (total > 400) break;",
            "total = total * 3 + r;",
            "if (r & 1) rows[0][found++] = r;",
            "counts[r % 8] ^= r;",
            f'if (r % 4 == 1) printf("{self.name} %u\\n", r);',
            *(self.leave("r") for _ in range(3)),
        )

    def source(self) -> str:
        head = {
            "count": "for (; i < n; i++) { u32 x = a[i];",
            "sentinel": "for (; i < 60 && a[i] != 5; i++) { u32 x = a[i];",
            "list": "for (; at; at = at->next, i++) { u32 x = at->value;",
            "consume": "for (; at; gone = at, at = at->next, free(gone), first = at, i++) {"
            " u32 x = at->value;",
        }[self.way]
        early = [self.early() for _ in range(self.random.randint(0, 2))]
        late = [self.late() for _ in range(self.random.randint(1, 3))]
        body = "\n".join([*early, self.work(), *late])
        return f"""
u64 {self.name}(PARAMETERS) {{
u64 hash = 0;
u32 state = m, total = 0, found = 0, counts[8] = {{0}}, outer[16] = {{0}};
struct node *first = list_of(b, n), *at = first, *gone;
int i = 0;
srand(n); srand48(m); errno = 0; feclearexcept(FE_ALL_EXCEPT);
{head}
{body}
}}
hash += i;
done:
hash = hash * 31 + errno;
hash = hash * 31 + fetestexcept(FE_INVALID | FE_DIVBYZERO);
hash = hash * 31 + state + total * 3 + found * 5 + rand() + lrand48();
return hash * 31 + checksum(counts, 8) + {self.pick("0", "checksum(outer, 16)")} + discard(first);
}}
"""


def program(seed: int, kernels: int) -> str:
    random = Random(seed)
    sources = "".join(Kernel(random, number).source() for number in range(kernels))
    names = "".join(f"kernel{number}, " for number in range(kernels))
    return f"{PRELUDE}{sources}\nkernel *const kernels[] = {{{names}0}};\n"
