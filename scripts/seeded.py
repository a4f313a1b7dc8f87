"""Draws from `default_rng`, `np.random.seed`, Python's `random` and the rest of PyTorch's CPU.

`compare.py` takes these on fresh seeds, and `record_seeded.py` on fixed ones.
"""

import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

# What follows `isorand like`, the library's values, and whether they may be a few ULP from ours.
Draws = Iterator[tuple[str, Any, bool]]
BOUNDS = {"bool": 2, "i8": 100, "u8": 200, "i16": 20_000, "u16": 2**16, "i32": 2**31 - 9}
BOUNDS |= {"u32": 3 * 10**9, "i64": 1000, "u64": 3 << 62}
CHANCES = [0.5, 0, 0.25, 0.125, 0.0625, 0.0625]
LISTED = ",".join(map(str, CHANCES))


def dtype(name: str) -> Any:
    return bool if name == "bool" else np.dtype(f"{name[0]}{int(name[1:]) // 8}")


def numpy_shared(
    start: Callable[[str], str], fresh: Callable[[], Any], integers: str, n: int
) -> Draws:
    yield f"{start('uniform')} --low -1.3 --high 2.9", fresh().uniform(-1.3, 2.9, n), False
    yield f"{start('normal')} --scale 1.7", fresh().normal(0, 1.7, n), True
    yield start("permutation"), fresh().permutation(n), False
    for name, high in BOUNDS.items():
        low = -3 * (name[0] == "i")
        values = getattr(fresh(), integers)(low, high, n, dtype(name))
        yield f"{start(integers)} --dtype {name} --low {low} --high {high}", values, False
    for a in (n + 3, 10_001 + 30 * n, 60 * n + 10_001):
        yield f"{start('choice')} --a {a} --no-replace", fresh().choice(a, n, False), False
    yield f"{start('choice')} --p {LISTED}", fresh().choice(6, n, p=CHANCES), False
    yield (
        f"{start('choice')} --p {LISTED} --no-replace",
        fresh().choice(6, 5, False, CHANCES),
        False,
    )


def generator(rng: random.Random, n: int) -> Draws:
    kind = rng.choice(["PCG64", "PCG64DXSM", "Philox"])
    seed, child, jumps, delta = (rng.getrandbits(rng.randint(1, b)) for b in (200, 32, 70, 128))

    def fresh() -> np.random.Generator:
        bits = getattr(np.random, kind)(np.random.SeedSequence(seed, spawn_key=(child,)))
        return np.random.Generator(bits.jumped(jumps).advance(delta))

    def start(function: str) -> str:
        moves = f"--derive spawn:{child},jumped:{jumps},advance:{delta}"
        return f"numpy-default.{function} --bit-generator {kind} --seed {seed} {moves}"

    yield start("random_raw"), fresh().bit_generator.random_raw(n), False
    for name in ("random", "standard_normal", "standard_exponential"):
        for precision in ("f32", "f64"):
            values = getattr(fresh(), name)(n, dtype(precision))
            yield f"{start(name)} --dtype {precision}", values, name != "random"
    yield f"{start('exponential')} --scale 3", fresh().exponential(3, n), True
    values = fresh().choice(10_001 + 30 * n, n, False, shuffle=False)
    yield f"{start('choice')} --a {10_001 + 30 * n} --no-replace --no-shuffle", values, False
    yield from numpy_shared(start, fresh, "integers", n)


def legacy(rng: random.Random, n: int) -> Draws:
    words = [rng.getrandbits(32) for _ in range(rng.choice([1, 3, 700]))]
    seed = f"--seed-array {','.join(map(str, words))}"
    yield f"numpy-legacy.rand {seed}", np.random.RandomState(words).rand(n), False
    yield f"numpy-legacy.randn --seed {words[0]}", np.random.RandomState(words[0]).randn(n), True
    start = f"numpy-legacy.{{}} --seed {words[0]}".format
    yield from numpy_shared(start, lambda: np.random.RandomState(words[0]), "randint", n)


def python(rng: random.Random, n: int) -> Draws:
    seed, k = (
        rng.getrandbits(rng.choice([5, 32, 64, 300])) * rng.choice([-1, 1]),
        rng.randint(1, 64),
    )
    calls: dict[str, tuple[Any, ...]] = {
        "random": (),
        "uniform --a 5 --b -1.3": (5, -1.3),
        "gauss --sigma 3": (0, 3),
        f"getrandbits --k {k}": (k,),
        "randrange --start 1e12 --stop -9 --step -7": (10**12, -9, -7),
        "randint --a -1 --b 6": (-1, 6),
        "choice --population 33": (range(33),),
    }
    for call, arguments in calls.items():
        function = getattr(random.Random(seed), call.split()[0])
        values = np.array(
            [function(*arguments) for _ in range(n)], "u8" if "bits" in call else None
        )
        yield f"python.{call} --seed {seed}", values, "gauss" in call
    order = list(range(n))
    random.Random(seed).shuffle(order)
    yield f"python.shuffle --seed {seed}", np.array(order), False
    for size in (n + 9, 13 * n + 22):
        values = np.array(random.Random(seed).sample(range(size), n))
        yield f"python.sample --seed {seed} --population {size}", values, False


def torch_cpu(rng: random.Random, n: int) -> Draws:
    import torch

    seed, p = rng.getrandbits(64), rng.random()

    def fresh(name: str) -> Any:
        torch.manual_seed(seed)
        return torch.from_numpy(np.ones(n, dtype(name)))

    start = f"torch-cpu.{{}} --seed {seed}".format
    yield f"{start('bernoulli_')} --p {p} --dtype f32", fresh("f32").bernoulli_(p), False
    yield f"{start('dropout_mask')} --p {p}", torch.dropout(fresh("f32"), p, True) != 0, False
    for name in ("bool", "u8", "i32", "i64", "f32", "f64"):
        yield f"{start('random_')} --dtype {name}", fresh(name).random_(), False
    yield f"{start('random_')} --dtype i32 --from -5", fresh("i32").random_(-5, None), False
    for name in ("f32", "f64"):
        yield f"{start('exponential_')} --dtype {name} --lambd 3", fresh(name).exponential_(3), True
        for a, b in [(-1.1, 2), (1.7, 2.9)] * (torch.__version__ >= (2, 12)):
            values = torch.nn.init.trunc_normal_(fresh(name), 0, 1.3, a, b)
            yield f"{start('trunc_normal_')} --dtype {name} --std 1.3 --a {a} --b {b}", values, True
    for count, option in ((n, "--replacement"), (1, "--replacement"), (4, "")):
        values = torch.tensor(CHANCES).multinomial(
            count, bool(option), generator=torch.manual_seed(seed)
        )
        yield f"{start('multinomial')} --weights {LISTED} {option}", values, False
    for option in ("", "--own-generator"):
        own = torch.manual_seed(seed)
        loader = torch.utils.data.DataLoader(range(n), n, True, generator=own if option else None)
        for epoch in range(2):
            yield (
                f"{start('data_loader_order')} --epoch {epoch} {option}",
                torch.cat(list(loader)),
                False,
            )


LIBRARIES = {
    "numpy-default": generator,
    "numpy-legacy": legacy,
    "python": python,
    "torch-cpu-samplers": torch_cpu,
}
