"""Each kind of table, measured and printed row by row."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from statistics import geometric_mean

from .build import Builder
from .measure import Result, compile_time_ratio, peak_mebibytes, race
from .suite import Program, Suite, enters

Cell = float | str | None

# The sweep's loop lengths, the iterations in each of its runs, and what counts as a gain.
SWEEP_LENGTHS = [1 << power for power in range(10, 18)]
SWEEP_ITERATIONS = 1 << 25
GAIN = 1.05
# The contenders that Heddle aims to match.
EXPERTS = ["openmp", "openblas"]


class Table:
    """A Markdown table. Numbers are ratios, and `finish` gives their geometric means."""

    def __init__(self, title: str, columns: Sequence[str]) -> None:
        self.widths = [16, *(max(len(column), 8) for column in columns[1:])]
        self.rows: list[Sequence[Cell]] = []
        print(f"\n{title}\n")
        self.show(columns)
        self.show(["-" * self.widths[0], *("-" * (width - 1) + ":" for width in self.widths[1:])])

    def show(self, cells: Sequence[Cell]) -> None:
        texts = [f"{cell:.2f}" if isinstance(cell, float) else cell or "" for cell in cells]
        padded = [text.rjust(width) for text, width in zip(texts, self.widths, strict=True)]
        print("|", " | ".join([texts[0].ljust(self.widths[0]), *padded[1:]]), "|", flush=True)

    def add(self, *cells: Cell) -> None:
        self.rows.append(cells)
        self.show(cells)

    def finish(self) -> None:
        if len(self.rows) < 2:
            return
        columns = list(zip(*self.rows, strict=True))[1:]
        ratios = [[cell for cell in column if isinstance(cell, float)] for column in columns]
        self.show(["geometric mean", *(geometric_mean(r) if r else None for r in ratios)])


def speed_up(result: Result, contender: str) -> Cell:
    return result.faults.get(contender) or result.ratio(contender)


@dataclass
class Report:
    suite: Suite
    contenders: list[str]
    repeats: int
    faults: list[tuple[str, str, str]] = field(default_factory=list)

    def race(self, program: Program, threads: int, *arguments: str) -> Result:
        result = race(self.suite, program, self.contenders, threads, self.repeats, arguments)
        self.faults += [(program.name, *fault) for fault in result.faults.items()]
        return result

    def speeds(self, programs: list[Program], threads: int) -> None:
        for group, grouped in groupby(programs, lambda program: program.group):
            members = list(grouped)
            rivals = [name for name in self.contenders[1:] if any(enters(p, name) for p in members)]
            experts = [name for name in EXPERTS if {"heddle", name} <= set(rivals)]
            against = [f"heddle/{name}" for name in experts]
            title = f"{group}: speed-up over plain at {threads} threads, best of {self.repeats}"
            if group == "sweep":
                self.sweep(title, threads)
                continue
            table = Table(title, ["program", "plain s", *rivals, *against])
            for program in members:
                result = self.race(program, threads)
                table.add(
                    program.name,
                    f"{result.seconds['plain']:.3f}",
                    *(speed_up(result, rival) for rival in rivals),
                    *(result.ratio("heddle", over=name) for name in experts),
                )
            table.finish()

    def sweep(self, title: str, threads: int) -> None:
        rivals = [name for name in ("heddle", "openmp") if name in self.contenders]
        for mode in ("time-loop", "isolated"):
            table = Table(f"{title}, {mode}", ["iterations", "plain µs", *rivals])
            gains_from: dict[str, str] = {}
            for length in SWEEP_LENGTHS:
                calls = SWEEP_ITERATIONS // length
                result = self.race(self.suite.sweep, threads, str(length), str(calls), mode)
                work = f"{result.seconds['plain'] / calls * 1e6:.1f}"
                table.add(str(length), work, *(speed_up(result, rival) for rival in rivals))
                for rival in rivals:
                    if (result.ratio(rival) or 0) >= GAIN:
                        gains_from.setdefault(rival, f"from {work} µs up")
                    else:
                        gains_from.pop(rival, None)
            print()
            for rival in rivals:
                print(f"{rival} reaches {GAIN}x {gains_from.get(rival, 'nowhere that lasts')}")

    def costs(self, programs: list[Program], builder: Builder, threads: int) -> None:
        columns = ["program", "compile time", "peak memory", "plain MiB", "heddle MiB"]
        table = Table("costs: Heddle over plain", columns)
        for program in programs:
            plain, heddle = (
                peak_mebibytes(self.suite.executable(program, variant), threads)
                for variant in ("plain", "heddle")
            )
            memory: list[Cell] = [None] * 3
            if plain and heddle:
                memory = [heddle / plain, f"{plain:.1f}", f"{heddle:.1f}"]
            table.add(program.name, compile_time_ratio(builder, program, self.repeats), *memory)
        table.finish()
