"""Times every function through every interface, on one core, and prints the worst ratios first.

usage: python scripts/wide.py [--sizes N,..] [--top N] [WORD..]

Only the work whose name has every WORD is timed, as in `Rng normal`, `torch`, `Rust` or `command`.
It needs the package, what its tests need, and randompack. `wide_rows.py` has a line for each
function, and this fails if a function of either catalogue, or an operator of PyTorch, has none.
"""

import argparse
import itertools
import os
import random
import subprocess
import sys
import timeit
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

# The libraries read this as they start.
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
os.environ["RAYON_NUM_THREADS"] = "1"
ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "python/tests"))

import jax  # noqa: E402
import numpy as np  # noqa: E402
import randompack  # noqa: E402
import scipy.stats  # noqa: E402
import torch  # noqa: E402
import wide_rows as rows  # noqa: E402
from calls import CALLS, FRAMEWORK_CALLS  # noqa: E402

import isorand  # noqa: E402
from isorand._native import catalogue  # noqa: E402
from isorand.torch._samplers import SAMPLERS  # noqa: E402

SIZES = (1, 30, 3000, 300_000, 1 << 24)
# From this many values on, drawing should be the work of a call.
LONG = 3000
OURS, PLAIN = "isorand", "a plain fill"


@dataclass
class Case:
    """One piece of work, and a statement for each way of doing it."""

    name: str
    size: int
    ways: Mapping[str, str]
    # The least that a peer's time over ours should be. It is 1 unless it is listed.
    goals: Mapping[str, float] = field(default_factory=dict)
    setups: Mapping[str, Callable[[], object]] = field(default_factory=dict)


@dataclass
class Result:
    name: str
    size: int
    ours: float
    peer: str
    theirs: float
    goal: float

    def __str__(self) -> str:
        times = f"{shown(self.ours)} | {self.peer} {shown(self.theirs)}"
        ratios = f"**{self.theirs / self.ours:.2f}** | {self.goal:.2f}"
        return f"| `{self.name}` | {self.size:,} | {times} | {ratios} |"


def shown(nanoseconds: float) -> str:
    if nanoseconds < 1e3:
        return f"{nanoseconds:.0f} ns"
    return f"{nanoseconds / 1e3:.1f} µs" if nanoseconds < 1e6 else f"{nanoseconds / 1e6:.1f} ms"


class Names(dict[str, Any]):
    """What the statements of one size can name. Each of `rows.DATA` is made when first used."""

    def __init__(self, n: int) -> None:
        size = None if n == 1 else n
        super().__init__(n=n, size=size, np=np, torch=torch, jax=jax, scipy=scipy, random=random)
        self.update(isorand=isorand, like=isorand.like, randompack=randompack, itertools=itertools)

    def provide(self, statement: str) -> None:
        for name in compile(statement, "", "exec").co_names:
            if name in rows.DATA and name not in self:
                # The statement may have an attribute of the same name.
                self[name] = None
                self.provide(rows.DATA[name])
                self[name] = eval(rows.DATA[name], self)


def least_times(case: Case, names: Names) -> dict[str, float]:
    """The ways take turns, so that a busy moment strikes them alike."""
    timers, calls, least = {}, {}, {}
    for way, statement in case.ways.items():
        names.provide(statement)
        timer = timers[way] = timeit.Timer(statement, case.setups.get(way, "pass"), globals=names)
        calls[way], least[way] = 1, timer.timeit(1)
        while (took := timer.timeit(calls[way])) < 2e-3:
            calls[way] *= 2
        least[way] = took
    for _ in range(0 if max(least.values()) > 0.04 else 7):
        for way, timer in timers.items():
            least[way] = min(least[way], timer.timeit(calls[way]))
    return {way: 1e9 * least[way] / calls[way] for way in timers}


def rng(n: int) -> Iterator[Case]:
    goals = {"NumPy": 2.0 if n >= LONG else 1.0}
    for method, arguments, _ in CALLS:
        given = [repr(each) for each in arguments]
        if method in rows.RECIPES:
            ours, numpy = rows.RECIPES[method]
        else:
            ours = numpy = f"{method}({', '.join([*given, 'size=size'])})"
            numpy = f"numpy.{numpy}"
        ways = {OURS: f"rng.{ours}", "NumPy": numpy}
        ways |= {"randompack": f"pack.{rows.PACK[method]}"} if method in rows.PACK else {}
        yield Case(f"Rng.{ours}", n, ways, goals)

        is_scalar = all(isinstance(each, int | float) for each in arguments)
        if given and is_scalar and method not in (*rows.RECIPES, "choice"):
            spread = [f"{each} * around" for each in given]
            each = rows.EACH.get(method, f"{', '.join(spread)}")
            names = {f"{method}_{k}": text for k, text in enumerate(each.split(", "))}
            rows.DATA.update(names)
            call = f"{method}({', '.join(names)})"
            ways = {OURS: f"rng.{call}", "NumPy": f"numpy.{call}"}
            yield Case(f"Rng.{method}({each})", n, ways, goals)
    for call, draws in rows.SHARED:
        ways = {OURS: f"rng.{call}", "NumPy": f"numpy.{call}"}
        yield Case(f"Rng.{call}", n, ways, goals if draws else {})
    for call, plain, times in rows.BESIDE_PLAIN:
        if n >= LONG:
            yield Case(
                f"Rng.{call}", n, {OURS: f"rng.{call}", PLAIN: f"rng.{plain}"}, {PLAIN: 1 / times}
            )


def identities(n: int) -> Iterator[Case]:
    for x, dtype in rows.ROUNDINGS:
        call = f"isorand.torch.stochastic_round({x}, torch.{dtype})"
        ways = {OURS: call, "a cast": f"{x}.to(torch.{dtype})"}
        yield Case(call, n, ways, {"a cast": 1 / 2 if n > LONG else 0})
    for filters in rows.FILTERS if n >= 10**6 else ():
        call = "isorand.sample_logits(logits, seeds, 7, 0.8"
        ways = {OURS: f"{call}, {filters})", "no filter": f"{call})"}
        yield Case(f"sample_logits({filters})", 32 * 128_000, ways, {"no filter": 1 / 4})


def frameworks(n: int) -> Iterator[Case]:
    for name, ours, peer, theirs in rows.FRAMEWORKS:
        if n == 1 or peer != "Python" or "min(n" in ours:
            yield Case(f"like {name}: {ours}", n, {OURS: ours, peer: theirs}, {"bits": 0})


def operators(n: int) -> Iterator[Case]:
    switches = {OURS: isorand.torch.enable, "PyTorch": isorand.torch.disable}
    for _, call in rows.OPERATORS:
        goals = {"PyTorch": 1 if n >= LONG else 1 / 6}
        yield Case(f"isorand.torch: {call}", n, dict.fromkeys(switches, call), goals, switches)


@cache
def command_line() -> str:
    subprocess.run(["cargo", "build", "--quiet", "--release"], cwd=ROOT, check=True)
    return str(ROOT / "target/release/isorand")


def run(command: str) -> None:
    subprocess.run([command_line(), *command.split()], stdout=subprocess.DEVNULL, check=True)


def commands(n: int) -> Iterator[Case]:
    """Each command, beside the one for plain bits. No peer has a command line."""
    native = [f"generate {command}" for _, _, command in CALLS]
    native.append("generate stochastic-round --x 1.001")
    for command in [*native, *(f"like {command}" for command in FRAMEWORK_CALLS)]:
        sized = rows.COMMANDS.get(command.split()[1], "{command} --count {n}")
        if n <= rows.MOST.get(command.split()[1], n):
            line = f"{sized.format(command=command, n=n)} --seed 7 --format raw"
            ways = {
                OURS: f"run({line!r})",
                "bits": f"run('generate bits --seed 7 -n {n} --format raw')",
            }
            yield Case(f"command: {command[:60]}", n, ways, {"bits": 0})


def python(n: int, words: Sequence[str]) -> Iterator[Result]:
    names = Names(n)
    for case in itertools.chain(rng(n), identities(n), frameworks(n), operators(n), commands(n)):
        if all(word in case.name for word in words):
            # Large arrays are dropped after each case, since together they would fill the memory.
            names = Names(n) if n > 10**6 else names
            names["run"] = run
            times = least_times(case, names)
            for peer in times.keys() - {OURS}:
                goal = case.goals.get(peer, 1)
                yield Result(case.name, case.size, times[OURS], peer, times[peer], goal)


def rust(n: int, words: Sequence[str]) -> Iterator[Result]:
    benches = [f"--bench={name}" for name in ("arrays", "cpu", "distributions", "frameworks")]
    command = ["cargo", "bench", "--quiet", "--package=isorand-benches", *benches]
    wanted = {**os.environ, "ISORAND_WIDE": " ".join([str(n), *words])}
    ours = {}
    for line in subprocess.check_output(command, cwd=ROOT, env=wanted, text=True).splitlines():
        if line.count("\t") == 3:
            work, size, way, time = line.split("\t")
            if way == OURS:
                ours[work] = float(time)
            elif way not in rows.NOT_PEERS:
                goal = rows.RUST_GOALS.get(way, lambda *_: 1)(work, int(size))
                yield Result(f"Rust: {work}", int(size), ours[work], way, float(time), goal)


def require_every_function() -> None:
    """`test_catalogue.py` does the same for the calls that `Rng` and the command line are given."""
    functions = {name for name, _ in catalogue() if "." in name} - rows.KEYS
    missing = functions - {row[0] for row in rows.FRAMEWORKS}
    missing |= {name.split(".")[0] for name in SAMPLERS} - {
        name for names, _ in rows.OPERATORS for name in names.split()
    }
    sources = "".join(path.read_text() for path in (ROOT / "benches/benches").glob("*.rs"))
    families = {name for name, _ in catalogue() if "." not in name}
    missing |= {name for name in families if name.replace("_", "") not in sources.lower()}
    if missing:
        sys.exit(f"these have no line in the wide benchmark: {sorted(missing)}")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument(
        "--sizes", type=lambda text: [int(n) for n in text.split(",")], default=SIZES
    )
    parser.add_argument("--top", type=int)
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    require_every_function()
    torch.set_num_threads(1)
    # Building the benchmarks takes minutes, so it is spared where the words name another interface.
    has_rust = not {"Rng", "like", "isorand.torch", "sample_logits", "command"} & set(options.words)
    interfaces = [partial(each, words=options.words) for each in (python, rust)[: 1 + has_rust]]
    results = [result for n in options.sizes for each in interfaces for result in each(n)]
    results.sort(key=lambda own: (own.goal == 0, own.theirs / own.ours / (own.goal or 1)))
    missed = sum(own.theirs / own.ours < own.goal for own in results)
    print(f"{missed} of {len(results)} comparisons miss their goal.\n")
    print("| Work | Values | isorand | Beside it | Its time over ours | Goal |")
    print("| --- " * 6 + "|", *results[: options.top], sep="\n")


if __name__ == "__main__":
    main()
