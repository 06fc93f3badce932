"""Random C++ kernels, free of undefined behaviour.

Each combines a way to loop, a way to call and some effects. Most choices can run in parallel, and
each has near misses that cannot.
"""

from random import Random

PRELUDE = """#include <algorithm>
#include <cstdio>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <string>
#include <vector>
extern "C" {
#include "kernel.h"
}
#define APART __attribute__((noinline))
namespace {
APART u32 slowly(u32 x) {
  for (int round = 0; round < 60; round++)
    x = (x ^ x >> 15) * 0x2c1b3c6d + 1;
  return x;
}
struct Span {
  u32 *first;
  int count;
  u32 &operator[](long at) const { return first[at]; }
  u32 *begin() const { return first; }
  u32 *end() const { return first + count; }
  size_t size() const { return count; }
};
struct Node { u32 value; Node *next, *other; };
struct Failure { u32 why; };
template <class Range> u64 fold(const Range &range) {
  u64 hash = 0;
  for (auto each : range)
    hash = hash * 31 + each;
  return hash;
}
} // namespace
"""


class Kernel:
    def __init__(self, random: Random, number: int) -> None:
        self.random = random
        self.name = f"kernel{number}"
        self.outside: list[str] = []
        self.before: list[str] = []
        self.results: list[str] = []
        self.names = 0

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def mostly(self, sound: str, *flawed: str) -> str:
        return sound if self.random.random() < 0.8 else self.pick(*flawed)

    def declare(self, pattern: str, result: str = "") -> str:
        """V stands for a new variable."""
        self.names += 1
        name = f"v{self.names}"
        self.before.append(pattern.replace("V", name))
        if result:
            self.results.append(result.replace("V", name))
        return name

    def sequence(self, array: str) -> str:
        """Of n words."""
        if self.random.random() < 0.5:
            return self.declare(f"Span V{{{array}, n}};")
        copy = f"std::vector<u32> V({array}, {array} + n);"
        return self.declare(copy, "fold(V)")

    def function(self) -> str:
        """Something to call on a word."""
        self.names += 1
        name = f"{self.name}_f{self.names}"
        factor = self.random.randrange(3, 99, 2)
        body = f"return slowly(x * {factor} + bias);"
        kind = self.pick("lambda", "virtual", "functor", "pointer", "scratch", "string")
        if kind == "lambda":
            bias = self.declare("u32 V = m;", "V")
            touch = self.mostly("", f"{bias} += x & 1;", f"if (x % 16 == 3) {bias} = x;")
            return self.declare(f"auto V = [&](u32 x) {{ {touch} u32 bias = {bias}; {body} }};")
        touch = self.mostly("", "bias += x;", "if (x % 16 == 3) bias++;", "*seen ^= x;")
        members = "mutable u32 bias = 5; u32 *seen = nullptr;"
        if kind == "virtual":
            self.outside.append(f"""
              struct {name} {{ {members} virtual ~{name}() {{}}
                virtual u32 operator()(u32 x) const {{ {body} }} }};
              struct {name}b : {name} {{
                u32 operator()(u32 x) const override {{ {touch} return slowly(x) ^ bias; }} }};""")
            make = f"k > 0 ? new {name}b : new {name}"
            owner = self.declare(f"std::unique_ptr<{name}> V({make}); V->seen = c;", "V->bias")
            return f"(*{owner})"
        if kind == "functor":
            call = f"{self.pick('', 'APART')} u32 operator()(u32 x) const {{ {touch} {body} }}"
            self.outside.append(f"struct {name} {{ {members} {call} }};")
            return self.declare(f"{name} V; V.seen = c;", "V.bias")
        lasting = self.mostly("", "static", "thread_local")
        work = {
            "pointer": f"{lasting} u32 bias = 0; bias += x; {body}",
            "scratch": f"""{lasting} std::vector<u32> own; own.resize(4 + x % 5);
                for (u32 &each : own) each = slowly(each + x++); return fold(own);""",
            "string": f"""{lasting} std::string own; own += std::to_string(slowly(x));
                own.append(x % 20, 'z'); if (own.size() > 99) own.clear(); return fold(own);""",
        }[kind]
        self.outside.append(f"APART u32 {name}(u32 x) {{ {work} }}")
        return self.declare(f"auto V = k > 2 ? slowly : {name};") if kind == "pointer" else name

    def effect(self) -> str:
        """A statement that uses the word r."""
        choices = [
            ("u64 V = 0;", "V", self.mostly("V += r;", "V = V * 3 + r;")),
            ("double V = 0;", "bits(V)", "V += r * 0.1;"),
            ("u32 V = 0;", "V", "V = std::max(V, r);"),
            ("std::vector<u32> V;", "fold(V)", self.pick("", "if (r & 1) ") + "V.push_back(r);"),
            ("std::vector<u32> V(8);", "fold(V)", self.mostly("V[r % 8]++;", "V[r % 8] += V[0];")),
            ("std::map<u32, u32> V;", "V.size() + V[3]", "V[r % 16] ^= r;"),
            ("std::string V;", "fold(V)", "V += char('a' + r % 26);"),
            ("u32 V = 1;", "V", f'if (r % 4 == V) std::printf("{self.name} %u\\n", r);'),
            ("u32 V = m;", "V", "if (r % 64 == V) throw Failure{r};"),
            ("u32 V = m;", "V", "try { if (r % 16 == V) throw r; } catch (u32 e) { r = ~e; }"),
        ]
        pattern, result, statement = self.random.choice(choices)
        return statement.replace("V", self.declare(pattern, result))

    def step(self, argument: str) -> str:
        effects = (self.effect() for _ in range(self.random.choice([0, 0, 1, 1, 2])))
        return f"u32 r = {self.function()}({argument}); {' '.join(effects)}"

    def loop(self) -> str:
        to, source = self.sequence("a"), self.sequence("b")
        source = self.mostly(source, to)
        at = self.mostly("i", "i / 2", "n - 1 - i", "t[i] % n")
        step = self.step("x")
        return self.pick(
            f"for (int i = 0; i < n; i++) {{ u32 x = {source}[{at}]; {step} {to}[i] = r; }}",
            f"for (size_t i = 0; i < {to}.size(); i++) {{ u32 x = {source}[i]; {step} "
            f"{to}[{at}] += r; {self.mostly('', 'if (r % 32 == 1) break;')} }}",
            f"for (u32 &x : {to}) {{ {step} x = r {self.mostly('', f'+ {source}[0]')}; }}",
            f"std::transform({source}.begin(), {source}.end(), {to}.begin(), "
            f"[&](u32 x) {{ {step} return r; }});",
            f"hash += std::accumulate({source}.begin(), {source}.end(), u64(0), "
            f"[&](u64 sum, u32 x) {{ {step} return sum + r; }});",
            f"hash += std::find_if({source}.begin(), {source}.end(), "
            f"[&](u32 x) {{ {step} return r % 32 == 1; }}) - {source}.begin();",
        )

    def nodes(self, next_node: str, other: str) -> str:
        return self.declare(
            f"""std::vector<Node> V(n + 1);
            for (int i = 0; i <= n; i++) {{
              auto at = [&](int j) {{ return j <= n ? &V[j] : nullptr; }};
              V[i] = {{b[i], at({next_node}), at({other})}};
            }}""",
            "std::accumulate(V.begin(), V.end(), u64(0), "
            "[](u64 h, Node &e) { return h * 31 + e.value; })",
        )

    def chain(self) -> str:
        if self.random.random() < 0.3:
            items = self.declare("std::list<u32> V(b, b + n);", "fold(V)")
            return f"for (u32 &x : {items}) {{ {self.step('x')} {self.pick('', 'x = r;')} }}"
        nodes = self.nodes("i + 1", self.pick("i", "t[i] % (n + 1)"))
        store = self.mostly(
            self.pick("", "at->value = r;", "at->other->value += r;"),
            "if (at->next) at->next->value ^= r;",
            "if (r % 8 == 0 && at->next) at->next = at->next->next;",
        )
        step = self.step("at->value")
        return f"for (Node *at = &{nodes}[0]; at; at = at->next) {{ {step} {store} }}"

    def tree(self) -> str:
        shared = self.mostly("0", "(t[i] % 8 == 0)", "(k < 0)")
        nodes = self.nodes("2 * i + 1", f"2 * i + 2 - {shared}")
        name = f"{self.name}_walk{self.names}"
        visit = self.mostly(
            "", "at->value += depth;", "seen[depth] += at->value;", "*seen = *seen * 3 + depth;"
        )
        fail = self.mostly("", "if (own % 64 == 7) throw Failure{own};")
        self.outside.append(f"""u32 {name}(Node *at, u32 *seen, int depth) {{
          if (!at) return depth;
          {visit} u32 own = slowly(slowly(at->value)); {fail}
          u32 left = {name}(at->next, seen, depth + 1);
          u32 right = {name}(at->other, seen, {self.mostly("depth + 1", "depth + 1 + left % 2")});
          return left * 3 + right * 5 + own; }}""")
        return f"hash += {name}(&{nodes}[0], c, 0);"

    def calls(self) -> str:
        name = f"{self.name}_part{self.names}"
        self.names += 1
        self.outside.append(f"""struct {name} {{
          Span cells; u32 state;
          APART u32 stir(const {name} &peer) {{
            for (u32 &cell : cells)
              cell = state = slowly(state + cell + peer.cells[{self.mostly("0", "n()")}]);
            {self.mostly("", "if (state % 8 == 1) throw Failure{state};")}
            return state;
          }}
          int n() const {{ return cells.count; }} }};""")
        parts = [
            self.declare(f"{name} V{{{{{array}, n}}, 1}};", "V.state")
            for array in ("a", "b", "c", self.pick("a + n", "b + n + k", "rows[m]"))
        ]
        lines = []
        for part in self.random.sample(parts, self.random.randint(2, 4)):
            target = self.mostly(part, f"(k ? {part} : {parts[0]})")
            lines.append(f"hash = hash * 7 + {target}.stir({self.mostly(part, *parts)});")
        return "\n".join(lines)

    def source(self) -> str:
        makers = [self.loop] * 5 + [self.chain, self.chain, self.tree, self.calls, self.calls]
        body = "\n".join(make() for make in self.random.sample(makers, self.random.randint(1, 2)))
        if self.random.random() < 0.2:
            body = f"for (int turn = 0; turn < m % 3 + 1; turn++) {{\n{body}\n}}"
        outside, before = "\n".join(self.outside), "\n".join(self.before)
        results = "".join(f"hash = hash * 31 + {each};\n" for each in self.results)
        if "throw Failure" in body + outside:
            body = f"try {{\n{body}\n}} catch (const Failure &failure) {{ hash += failure.why; }}"
        return f"""
namespace {{ {outside} }}
u64 {self.name}(PARAMETERS) {{
u64 hash = 0;
{before}
{body}
{results}return hash;
}}
"""


def program(seed: int, kernels: int) -> str:
    random = Random(seed)
    sources = "".join(Kernel(random, number).source() for number in range(kernels))
    names = "".join(f"kernel{number}, " for number in range(kernels))
    return f"{PRELUDE}{sources}\nkernel *const kernels[] = {{{names}0}};\n"
