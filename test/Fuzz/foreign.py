"""Tries Heddle on what other projects' generators write, with its profit tests off.

csmith's programs must print what their plain builds do. llvm-stress's modules, which cannot be
run, must pass through the plugin and LLVM's verifier. An input that fails is kept in the folder.
"""

import argparse
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

from commands import MismatchError, run

# csmith does not promise that its programs end.
PLAIN_SECONDS = 1


def check_csmith(seed: int, options: argparse.Namespace) -> str:
    random = Random(seed)
    source, binary = options.folder / f"{seed}.c", str(options.folder / "program")
    # Volatile variables would keep nearly every loop serial.
    shape = ["--no-volatiles", "--max-funcs", "5", *random.choice([[], ["--no-jumps"]])]
    run(["csmith", "--seed", str(seed), *shape, "-o", source.name], folder=options.folder)
    common = ["-w", f"-I{options.include}", str(source), "-o", binary]
    run(["clang", "-O0", *common])
    try:
        expected = run([binary], seconds=PLAIN_SECONDS).stdout
    except subprocess.TimeoutExpired:
        source.unlink()
        return "did not end"
    level = random.choice(["-O1", "-O2", "-O3"])
    run(["heddle-cc", level, "-fverify-intermediate-code", "-mllvm", "-heddle-force", *common])
    for threads in (2, 7):
        done = run([binary], threads)
        if done.stdout != expected:
            raise MismatchError(f"it differs at {level} and {threads} threads")
    source.unlink()
    return "agree" if "teams=0" in done.stderr or not done.stderr else "agree in parallel"


def check_stress(seed: int, options: argparse.Namespace) -> str:
    module = options.folder / f"{seed}.ll"
    size = Random(seed).choice([30, 100, 300, 1000])
    run(["llvm-stress", f"-seed={seed}", f"-size={size}", "-o", str(module)])
    command = ["opt", f"-load-pass-plugin={options.plugin}", "-heddle-force", "-disable-output"]
    for passes in ("heddle", "default<O2>"):
        run([*command, "-mtriple=x86_64-linux-gnu", f"-passes={passes}", str(module)])
    module.unlink()
    return "pass"


def main() -> int:
    checks = {"csmith": check_csmith, "llvm-stress": check_stress}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("generator", choices=checks)
    add("folder", type=Path, help="for the inputs")
    add("--seed", type=int, default=1, help="of the first input")
    add("--count", type=int, default=10)
    add("--include", default="/usr/include/csmith", help="the folder of csmith.h")
    add("--plugin", default="build/lib/libHeddle.so")
    options = parser.parse_args()

    options.folder.mkdir(parents=True, exist_ok=True)
    outcomes: Counter[str] = Counter()
    for seed in range(options.seed, options.seed + options.count):
        try:
            outcomes[checks[options.generator](seed, options)] += 1
        except (MismatchError, subprocess.TimeoutExpired) as error:
            print(f"error: seed {seed}: {error}", flush=True)
            outcomes["fail"] += 1
    print(", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items())))
    return 1 if outcomes["fail"] else 0


if __name__ == "__main__":
    sys.exit(main())
