"""Records the cases of `seeded.py` from the installed NumPy, Python and PyTorch.

usage: python scripts/record_seeded.py tests/vectors
"""

import hashlib
import json
import platform
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from cases import MOST_LISTED, RTOL
from seeded import CHANCES, LIBRARIES, Draws

PEERS = {
    "num": f"numpy {np.__version__}",
    "pyt": f"python {platform.python_version()}",
    "tor": f"torch {torch.__version__}",
}


def case(arguments: str, array: Any, is_close: bool) -> dict[str, Any]:
    values = np.asarray(array)
    patterns, name = (
        values.view(f"<u{values.itemsize}"),
        f"{values.dtype.kind}{8 * values.itemsize}",
    )
    found: dict[str, Any] = {
        "args": ["like", *arguments.split(), "--count", str(values.size)],
        "dtype": name,
    }
    if values.size <= MOST_LISTED:
        found["values"] = [f"{x:0{2 * values.itemsize}x}" for x in patterns.tolist()]
    else:
        found["sha256"] = hashlib.sha256(patterns.tobytes()).hexdigest()
    return found | ({"rtol": RTOL[name]} if is_close else {}) | {"peer": PEERS[arguments[:3]]}


def ends(draws: Draws) -> Draws:
    """Cuts inexact values down to the last few, which are right only if all before were in step."""
    for arguments, values, is_close in draws:
        skip = len(values) - 8 if is_close and len(values) > MOST_LISTED else 0
        yield arguments + f" --skip {skip}" * (skip > 0), values[skip:], is_close


def tails() -> Draws:
    """The farthest value of a long run, which lies in the ziggurat's tail, and those after it."""
    for name, edge in (("standard_normal", 3.66), ("standard_exponential", 7.7)):
        for dtype in ("float32", "float64"):
            values = getattr(np.random.default_rng(7), name)(1_000_000, dtype)
            for place in (
                values.argmax(),
                values.argmin() if edge < 4 else np.argmax(values > edge),
            ):
                assert abs(values[place]) > edge
                yield (
                    f"numpy-default.{name} --seed 7 --dtype {dtype} --skip {place}",
                    values[place:][:4],
                    True,
                )


def mixed() -> Iterator[dict[str, Any]]:
    """Short calls in a random order, for `tests/tests/frameworks/seeded.rs`. Each ends as f64s."""
    generator = {
        "random f32": lambda g, n: g.random(n, "f4"),
        "normal f32": lambda g, n: g.standard_normal(n, "f4"),
        "exponential": lambda g, n: g.standard_exponential(n),
        "u8": lambda g, n: g.integers(0, 200, n, "u1"),
        "i64": lambda g, n: g.integers(0, 3 << 40, n),
    }
    legacy = {
        "u8": lambda g, n: g.randint(0, 200, n, "u1"),
        "i64": lambda g, n: g.randint(0, 3 << 40, n),
    }
    shared = {
        "uniform": lambda g, n: g.uniform(0, 1, n),
        "normal": lambda g, n: g.normal(0, 1, n),
        "permutation": lambda g, n: g.permutation(n),
        "choice": lambda g, n: g.choice(9, n, False),
        "weighted": lambda g, n: g.choice(6, n, False, CHANCES),
    }
    python = {
        "uniform": lambda g, n: [g.random() for _ in range(n)],
        "normal": lambda g, n: [g.gauss(0, 1) for _ in range(n)],
        "i64": lambda g, n: [g.randrange(3 << 40) for _ in range(n)],
        "choice": lambda g, n: g.sample(range(9), n),
    }
    on_cpu = {
        "normal": lambda g, n: torch.randn(n, dtype=torch.float64),
        "mask": lambda g, n: torch.empty(n).bernoulli_(0.5),
        "exponential": lambda g, n: torch.empty(n, dtype=torch.float64).exponential_(),
        "u8": lambda g, n: torch.empty(n, dtype=torch.uint8).random_(),
        "weighted": lambda g, n: torch.tensor(CHANCES).multinomial(n),
    }
    sources: dict[str, tuple[Any, dict[str, Any]]] = {
        **{
            kind: (np.random.Generator(getattr(np.random, kind)(7)), generator | shared)
            for kind in ("PCG64", "PCG64DXSM", "Philox")
        },
        "legacy": (np.random.RandomState(7), legacy | shared),
        "python": (random.Random(7), python),
        "torch": (torch.manual_seed(7), on_cpu),
    }
    for kind, (source, calls) in sources.items():
        order = random.Random(kind)
        names = order.choices(sorted(calls), k=120)
        results = [
            np.asarray(calls[name](source, order.randint(1, 5))).astype(float).tolist()
            for name in names
        ]
        yield {"generator": kind, "calls": list(zip(names, results, strict=True))}


def main(folder: Path) -> None:
    draws = [
        draw
        for name, library in LIBRARIES.items()
        for n in (1, 7, 40, 41, 3000, 70_001)
        for draw in ends(library(random.Random(f"{name} {n}"), n))
    ]
    tables = {"seeded": [case(*draw) for draw in [*draws, *tails()]], "mixed": list(mixed())}
    for name, lines in tables.items():
        text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
        (folder / f"{name}.jsonl").write_text(text)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
