"""Compares Heddle's build of a function @main with the plain one, on random arguments.

The results must agree but for rounding, and have the same bits at 1, 2 and 7 threads. Gradients
are compared with finite differences of the plain build, which needs f64.
"""

import argparse
import math
import os
import shlex
import sys
from array import array
from pathlib import Path
from random import Random

import graphs
from builds import HeddleBuild, MismatchError, PlainBuild, Tensor, TensorType, signature

TOLERANCES = {"f": 1e-4, "d": 1e-10}
BATCHES = (1, 5, 16)


def random_tensor(random: Random, own: TensorType, batch: int) -> Tensor:
    """Numbers from -1 to 1, or whole ones from 0 to 3."""
    shape = own.shape(batch)
    count = range(math.prod(shape))
    if own.code in TOLERANCES:
        return Tensor(shape, array(own.code, [random.uniform(-1, 1) for _ in count]))
    limit = 2 if own.code == "B" else 4
    return Tensor(shape, array(own.code, [random.randrange(limit) for _ in count]))


def compare(got: list[Tensor], wanted: list[Tensor]) -> None:
    for number, (own, plain) in enumerate(zip(got, wanted, strict=True)):
        scale = max(1, *(abs(each) for each in plain.values if math.isfinite(each)), 0)
        tolerance = scale * TOLERANCES.get(plain.values.typecode, 0)
        for at, (a, b) in enumerate(zip(own.values, plain.values, strict=True)):
            if not (a == b or abs(a - b) <= tolerance or (math.isnan(a) and math.isnan(b))):
                raise MismatchError(f"element {at} of result {number} is {a}, not {b}")


def at_each_thread_count(
    build: HeddleBuild, arguments: list[Tensor], like: list[Tensor], batch: int
) -> list[Tensor]:
    before = [bytes(each.values) for each in arguments]
    runs = [build(arguments, like, batch, threads) for threads in (1, 2, 7)]
    if len({b"".join(bytes(each.values) for each in results) for results in runs}) > 1:
        raise MismatchError("the results depend on the thread count")
    if before != [bytes(each.values) for each in arguments]:
        raise MismatchError("an argument has changed")
    return runs[0]


def check_slope(
    random: Random, plain: PlainBuild, arguments: list[Tensor], number: int, gradient: Tensor
) -> None:
    """Along a random direction. A smaller step gets past a kink that the first one straddles."""
    own = arguments[number]
    direction = [random.uniform(-1, 1) for _ in own.values]
    terms = [a * b for a, b in zip(direction, gradient.values, strict=True)]

    def loss(step: float) -> float:
        moved = array("d", [a + step * b for a, b in zip(own.values, direction, strict=True)])
        given = [*arguments[:number], Tensor(own.shape, moved), *arguments[number + 1 :]]
        return float(plain(given)[0].values[0])

    for step in (1e-5, 1e-6, 1e-7, 1e-8):
        above, below = loss(step), loss(-step)
        slope, rounding = (above - below) / (2 * step), 1e-13 * max(abs(above), 1) / step
        if abs(slope - sum(terms)) <= 1e-6 * math.hypot(*terms) + rounding:
            return
    raise MismatchError(f"the slope for argument {number} is {sum(terms)}, not {slope}")


def check(source: Path, flags: list[str], gradients: bool) -> None:
    random, types = Random(1), signature(source)[0]
    plain = PlainBuild(source)
    build = HeddleBuild(source, "heddle", flags + ["--grad"] * gradients)
    for batch in BATCHES if any("?" in each.sizes for each in types) else BATCHES[:1]:
        arguments = [random_tensor(random, each, batch) for each in types]
        varying = [at for at, each in enumerate(types) if gradients and each.code in TOLERANCES]
        wanted = plain(arguments)
        like = wanted + [arguments[at] for at in varying]
        got = at_each_thread_count(build, arguments, like, batch)
        compare(got[: len(wanted)], wanted)
        for number, gradient in zip(varying, got[len(wanted) :], strict=True):
            check_slope(random, plain, arguments, number, gradient)


def cases(options: argparse.Namespace) -> list[tuple[str, str, list[str]]]:
    """Each one's name, text and flags."""
    if options.file:
        parts, line, named = options.file.read_text().split("// -----\n"), 1, []
        for text in parts:
            named.append((f"line-{line}", text, options.flags))
            line += text.count("\n") + 1
        return named
    seeds = range(options.seed, options.seed + options.graphs)
    return [
        (f"seed-{seed}", graphs.graph(seed, options.grad), graphs.flags(seed) + options.flags)
        for seed in seeds
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="for the builds; a case that fails stays there")
    add("file", type=Path, nargs="?", help="cases between lines of // ----- (default: random ones)")
    add("--seed", type=int, default=1, help="of the first random graph")
    add("--graphs", type=int, default=10, help="how many random ones")
    add("--grad", action="store_true", help="check the gradients too")
    add("--flags", type=shlex.split, default=[], help="for heddle compile")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    os.environ["HEDDLE_FORCE"] = "1"
    failures, everything = 0, cases(options)
    for name, text, flags in everything:
        source = options.folder.resolve() / f"{name}.mlir"
        source.write_text(f"// {shlex.join(flags)}\n{text}")
        try:
            check(source, flags, options.grad)
            for each in options.folder.glob(f"{name}.*"):
                each.unlink()
        except MismatchError as error:
            print(f"error: {source}: {error}", flush=True)
            failures += 1
    print(f"{len(everything) - failures} of {len(everything)} cases agree")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
