"""Checks the ranges that Heddle proves against the accesses that the code really makes.

Each seed mutates the algorithms in Inputs, mostly into ones that stray, and runs their optimized
IR on small random inputs with every access traced. `clang` and `opt` must be on the path.
"""

import argparse
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

from footprints import Footprint, parse

INPUTS = Path(__file__).resolve().parent / "Inputs"
PRELUDE = "#include <string.h>\n#define SWAP(x, y) do { T t = x; x = y; y = t; } while (0)\n"
ELEMENTS = {"int": 4, "unsigned": 4, "long": 8, "double": 8}
INDICES = ["int", "int", "long", "unsigned", "unsigned long"]
LLVM_SIZES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "double": 8, "i128": 16}
CALLS_PER_FUNCTION = 12

MUTATIONS = [
    (r"(?<= )<(?= )", ["<=", ">", "!="]),
    (r"(?<= )>(?= )", [">=", "<", "!="]),
    (r"<=|>=", ["<", ">", "=="]),
    (r"==|!=", ["<", "<=", ">="]),
    (r" [+-] 1\b", ["", " + 1", " - 1", " + 2"]),
    (r"(?<!/) [1-4]\b", [" 0", " 1", " 2", " 3"]),
    (r"\+\+", ["--"]),
    (r"&&", ["||"]),
    (r"(?<=[\[ ])(lo|hi)\b(?! = )", ["lo", "hi", "(lo + 1)", "(hi + 1)"]),
    (r"(?<=\[)[ij]\b(?!\+\+|--)", [r"\g<0> + 1", r"\g<0> - 1"]),
    (r"(?<=[\[ ])(mid|half)(?=[\],)])", [r"\g<0> + 1", r"\g<0> - 1"]),
    (r"SWAP\((.*), (.*)\);", [";", r"\1 = \2;", r"\2 = \1;", r"SWAP(\2, \1);"]),
]


def run(*command: str | Path, given: str | None = None) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, input=given, capture_output=True, text=True, timeout=300)
    if done.returncode != 0:
        sys.exit(f"{command[0]} ended with status {done.returncode}\n{done.stderr[:4000]}")
    return done


def mutate(function: str, count: int, random: Random) -> str:
    head, body = function.split("\n", 1)
    for _ in range(count):
        found, choices = random.choice(
            [(m, choices) for pattern, choices in MUTATIONS for m in re.finditer(pattern, body)]
        )
        body = body[: found.start()] + found.expand(random.choice(choices)) + body[found.end() :]
    return f"{head}\n{body}"


def instrument(ir: str) -> str:
    def access(pointer: str, size: object, writes: int) -> str:
        return f"  call void @trace_access(ptr {pointer}, i64 {size}, i32 {writes:d})"

    lines = []
    for line in ir.splitlines():
        if plain := re.search(r"(= load|  store) (\w+).*?, ptr (%[\w.]+)", line):
            lines.append(access(plain[3], LLVM_SIZES[plain[2]], plain[1] == "  store"))
        elif bulk := re.search(r"call void @llvm\.mem(\w+)\..*?\((.*)\)", line):
            to, source, size = (
                x.split()[-1] for x in re.sub(r"\(.*?\)", "", bulk[2]).split(",")[:3]
            )
            lines += [access(source, size, 0)] * (bulk[1] != "set") + [access(to, size, 1)]
        elif re.match(r"  br |.*\bcall ", line):
            lines.append("  call void @trace_branch()")
        elif line == "  unreachable":
            lines.append(access("null", -1, 0))
        if not line.startswith("attributes"):
            lines.append(re.sub(r" #\d+|\b(must)?tail ", "", line))
    declarations = ["declare void @trace_access(ptr, i64, i32)", "declare void @trace_branch()"]
    return "\n".join(lines + declarations)


def arguments(element: int, random: Random) -> dict[str, int]:
    """Pointers are offsets in the arena. Some calls break the usual preconditions."""
    n = random.choice([-1, 0, 1, 2, 3, 4, 5, 7, 8, 16, 16, random.randrange(30)])
    lo = random.choice([-3, 0, 0, 1, 6, 9])
    a, b = 1 << 14, 5 << 13
    pitch, step = random.choice([n, n + 3, 32, 2]), random.choice([1, 1, 3, -2])
    return {
        "a": a,
        "b": b,
        "end": a + n * element,
        "n": n,
        "lo": lo,
        "hi": lo + n,
        "pitch": pitch,
        "step": step,
    }


def stray(trace: str, footprint: Footprint, values: dict[str, int], tally: Counter[str]) -> str:
    words = trace.split()
    touched = set(zip(words[::3], map(int, words[1::3]), map(int, words[2::3]), strict=True))
    for kind in "rw":
        covered = footprint.covered(kind == "w", values)
        if covered is None:
            continue
        tally["checked"] += any(touch[0] == kind for touch in touched)
        for start, size in sorted(touch[1:] for touch in touched if touch[0] == kind):
            end = start
            for begin, limit in sorted(covered):
                end = max(end, limit) if begin <= end else end
            if end < start + size:
                return f"{kind} of {size} bytes at {start} is outside {covered}, for {values}"
    return ""


def check(seed: int, options: argparse.Namespace, tally: Counter[str]) -> bool:
    random = Random(seed)
    element, index = random.choice(list(ELEMENTS)), random.choice(INDICES)
    flags = [random.choice(["-O1", "-O2", "-O2", "-O3"]), f"-DT={element}", f"-DI={index}", "-w"]
    functions = {}
    for text in (INPUTS / "algorithms.c").read_text().split("\n\n")[1:]:
        name = re.split(r"[ (]", text)[1]
        for copy in range(options.copies):
            mutant = mutate(text, min(copy, random.choice([1, 1, 2])), random)
            functions[f"{name}{copy}"] = re.sub(rf"\b{name}\b", f"{name}{copy}", mutant)
    source, ir, program = (options.folder / f"{seed}{end}" for end in (".c", ".ll", ""))
    table = f"void *const functions[] = {{{', '.join(functions)}}};\n"
    source.write_text("\n\n".join([f"// {' '.join(flags)}", PRELUDE, *functions.values(), table]))
    early = ["-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops"]
    run("clang", *flags, *early, "-fno-discard-value-names", "-S", "-emit-llvm", source, "-o", ir)
    printer = ["-passes=print<heddle-footprints>", "-disable-output"]
    footprints = parse(run("opt", f"-load-pass-plugin={options.plugin}", *printer, ir).stderr)
    ir.with_suffix(".traced.ll").write_text(instrument(ir.read_text()))
    run("clang", *flags[1:], ir.with_suffix(".traced.ll"), INPUTS / "trace.c", "-lm", "-o", program)

    calls, lines = [], []
    for number, (name, text) in enumerate(functions.items()):
        parameters = re.findall(r"(\*?)(\w+)[,)]", text.split("\n")[0])
        tally["ranged"] += bool(footprints[name].bounds)
        for _ in range(CALLS_PER_FUNCTION):
            values = arguments(ELEMENTS[element], random)
            words = [f"{'p' if star else 'i'}{values[p]}" for star, p in parameters] + ["i0"] * 4
            lines.append(f"{number} {random.randrange(1 << 16)} {' '.join(words[:4])}\n")
            calls.append((name, values))
    tally["functions"] += len(functions)
    traces = run(program, given="".join(lines)).stdout.splitlines()
    for (name, values), trace in zip(calls, traces, strict=True):
        if problem := stray(trace, footprints[name], values, tally):
            print(f"{source}: {name}: {problem}")
            return False
    for path in options.folder.glob(f"{seed}.*"):
        path.unlink()
    program.unlink()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin")
    parser.add_argument("folder", type=Path, help="where a failing program stays, as SEED.c")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--programs", type=int, default=1)
    parser.add_argument("--copies", type=int, default=5, help="of each algorithm in a program")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    tally: Counter[str] = Counter()
    seeds = range(options.seed, options.seed + options.programs)
    failures = sum(not check(seed, options, tally) for seed in seeds)
    print(f"{tally['ranged']} of {tally['functions']} functions have ranges")
    print(f"{tally['checked']} sets of accesses checked; {failures} programs stray")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
