"""Times the Python package on one core, beside NumPy and PyTorch. It also needs `transformers`.

usage: python scripts/time_python.py CRITERION_FOLDER

The results join the benchmarks' in the folder, so that one report holds them all.
"""

import itertools
import os
import random
import statistics
import sys
import timeit
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from time_gpu_peers import record

import isorand
from isorand import like

COUNT = 1 << 16
Call = Callable[[], object]
# A name, the bytes that it makes if those are of interest, and each way of doing it.
Ways = Mapping[str, Call | timeit.Timer]
Work = tuple[str, int | None, Ways]


def arrays() -> Iterator[Work]:
    import torch

    torch.set_num_threads(1)
    ours, theirs = isorand.Rng(42), np.random.default_rng(42)
    out, tensor = np.empty(COUNT, np.float32), torch.empty(COUNT)
    ways: dict[str, Call] = {
        "isorand": lambda: ours.normal(out=out),
        "NumPy": lambda: theirs.standard_normal(dtype=np.float32, out=out),
        "PyTorch": tensor.normal_,
    }
    yield "Python: normal f32 into an array", out.nbytes, ways

    spreads = {"even": np.linspace(0.1, 200, COUNT), "log-uniform": np.geomspace(0.1, 200, COUNT)}
    for name, spread in spreads.items():
        rates = theirs.permutation(spread)
        yield (
            f"Python: poisson, {name} rates of 0.1 to 200",
            8 * COUNT,
            both(ours, theirs, "poisson", rates),
        )

    yield "Python: normal(size=16)", None, both(ours, theirs, "normal", 0.0, 1.0, 16)
    yield "Python: random(16)", None, both(ours, theirs, "random", 16)
    yield "Python: integers(0, 100, 16)", None, both(ours, theirs, "integers", 0, 100, 16)


def seeded() -> Iterator[Work]:
    import torch

    def pair(
        prefix: str, peer: str, ours: object, theirs: object, calls: list[str]
    ) -> Iterator[Work]:
        for call in calls:
            # Both run the same text, so they pay alike for Python's own work.
            ways = {
                name: eval(f"lambda: g.{call}", {**names, "g": g})
                for name, g in {"isorand": ours, peer: theirs}.items()
            }
            yield f"{prefix}.{call}", None, ways

    names = {"n": COUNT, "p": np.full(1000, 0.001), "items": list(range(1000))}
    shared = [
        "uniform(-1, 1, n)",
        "normal(0, 2, n)",
        "permutation(n)",
        "shuffle(items)",
        "choice(n, 1000, False)",
        "choice(1000, n, p=p)",
        "random()",
        "normal(0, 2, 16)",
    ]
    own = [
        "random(n)",
        "integers(0, 1000, n)",
        "integers(0, 100, n, 'u1')",
        "integers(0, 2, n, bool)",
        "standard_normal(n, 'f4')",
        "exponential(2, n)",
    ]
    yield from pair(
        "default_rng", "NumPy", like.numpy.default_rng(1), np.random.default_rng(1), own + shared
    )
    own = ["rand(n)", "randint(0, 1000, n)"]
    yield from pair(
        "RandomState", "NumPy", like.numpy.RandomState(1), np.random.RandomState(1), own + shared
    )
    own = [
        "random()",
        "uniform(0, 2)",
        "gauss(0, 2)",
        "getrandbits(32)",
        "randrange(1000)",
        "randrange(10**30)",
        "randint(1, 6)",
        "choice(items)",
        "shuffle(items)",
        "sample(items, 100)",
    ]
    yield from pair("Random", "Python", like.python.Random(1), random.Random(1), own)

    g, x, weights = like.torch_cpu.Generator.manual_seed(1), torch.empty(COUNT), torch.ones(COUNT)
    sampler = torch.utils.data.RandomSampler(range(COUNT))
    samplers: dict[str, tuple[Call, Call]] = {
        "bernoulli_": (lambda: g.bernoulli_(0.5, out=x), x.bernoulli_),
        "exponential_": (lambda: g.exponential_(out=x), x.exponential_),
        "random_": (lambda: g.random_(out=x), x.random_),
        "trunc_normal_": (lambda: g.trunc_normal_(out=x), lambda: torch.nn.init.trunc_normal_(x)),
        "multinomial of 1": (lambda: g.multinomial(weights, 1), lambda: weights.multinomial(1)),
        "multinomial of 1000": (
            lambda: g.multinomial(weights, 1000),
            lambda: weights.multinomial(1000),
        ),
        "multinomial of n, with replacement": (
            lambda: g.multinomial(weights, COUNT, True),
            lambda: weights.multinomial(COUNT, True),
        ),
        "multinomial of 100, with replacement": (
            lambda: g.multinomial(weights, 100, True),
            lambda: weights.multinomial(100, True),
        ),
        "data_loader_order": (lambda: g.data_loader_order(COUNT), lambda: list(sampler)),
    }
    for name, (ours, theirs) in samplers.items():
        yield f"torch_cpu.{name}", None, {"isorand": ours, "PyTorch": theirs}


def models() -> Iterator[Work]:
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel

    def ways(work: Call) -> dict[str, timeit.Timer]:
        switches = {"isorand": isorand.torch.enable, "PyTorch": isorand.torch.disable}
        return {name: timeit.Timer(work, setup=switch) for name, switch in switches.items()}

    yield "PyTorch: make GPT-2", None, ways(lambda: GPT2LMHeadModel(GPT2Config()))
    model = GPT2LMHeadModel(
        GPT2Config(vocab_size=1000, n_layer=2, bos_token_id=0, eos_token_id=0)
    ).train()
    tokens = torch.randint(1000, (2, 256))
    yield (
        "PyTorch: a step of two layers of GPT-2, with dropout",
        None,
        ways(lambda: model(tokens, labels=tokens).loss.backward()),
    )
    yield (
        "PyTorch: 10,000 calls of randn(16)",
        None,
        ways(lambda: [torch.randn(16) for _ in range(10_000)]),
    )


def both(ours: object, theirs: object, method: str, *arguments: object) -> dict[str, Call]:
    return {
        "isorand": partial(getattr(ours, method), *arguments),
        "NumPy": partial(getattr(theirs, method), *arguments),
    }


def nanoseconds(ways: Ways) -> dict[str, float]:
    """The median time of each. They take turns, so that a busy moment strikes them alike."""
    timers = {name: timeit.Timer(way) if callable(way) else way for name, way in ways.items()}
    calls = {name: max(1, timer.autorange()[0] // 10) for name, timer in timers.items()}
    turns = [{name: timers[name].timeit(n) / n for name, n in calls.items()} for _ in range(11)]
    return {name: 1e9 * statistics.median(turn[name] for turn in turns) for name in ways}


def main(folder: Path) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for work, size, ways in itertools.chain(arrays(), seeded(), models()):
        for name, time in nanoseconds(ways).items():
            record(folder, work, name, size, time)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
