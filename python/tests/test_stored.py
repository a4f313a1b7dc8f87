"""Every kind of pickle, as format version 1 wrote it. Each later version must open them all.

The files of `stored` are never written again. Each entry below retraces how one was made. The
tests of Rust open the saved states and the partial results.
"""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from calls import assert_same

import isorand
import isorand.dask
from isorand import like

STORED = Path(__file__).parent / "stored"
Use = Callable[[Any], Any]


def normals(rng: Any) -> Any:
    return rng.normal(size=3)


def with_a_child(rng: Any) -> Any:
    """Draws that leave half of a word over, and then those of a new child."""
    return [*rng.random(3, "f4"), rng.spawn(1)[0].random()]


def lazy_arrays() -> list[Any]:
    rng = isorand.dask.Rng(42)
    return [
        rng.gamma([0, 1, 2.5], size=(2, 3), chunks=2),
        rng.multivariate_normal([0, 1], [[2, 1], [1, 2]], 3, chunks=2),
    ]


# How each thing was made, and how it was used once before it was pickled.
KINDS: dict[str, tuple[Callable[[], Any], Use]] = {
    "philox4x32": (lambda: isorand.Rng(42, 7), with_a_child),
    "threefry4x64": (lambda: isorand.Rng([1, 2], generator="threefry4x64"), with_a_child),
    "bit-generator": (lambda: np.random.Generator(isorand.BitGenerator(42, 7)), with_a_child),
    "dask-rng": (lambda: isorand.dask.Rng(42, 7), lambda rng: normals(rng).compute()),
    "dask-arrays": (lazy_arrays, lambda arrays: [x.compute().ravel() for x in arrays]),
    "numpy-pcg64": (lambda: like.numpy.default_rng(42), with_a_child),
    "numpy-pcg64dxsm": (lambda: like.numpy.Generator.pcg64dxsm(42), with_a_child),
    "numpy-philox": (lambda: like.numpy.Generator.philox(42), with_a_child),
    "numpy-jumped": (lambda: like.numpy.default_rng(42).jumped(), normals),
    "numpy-legacy": (lambda: like.numpy.RandomState(42), normals),
    "python": (lambda: like.python.Random(42), lambda rng: [rng.gauss() for _ in range(3)]),
    "torch": (lambda: like.torch.Generator.manual_seed(42), lambda rng: rng.randn(3)),
    "torch-cpu": (lambda: like.torch_cpu.Generator.manual_seed(42), lambda rng: rng.randn(3)),
    "jax-key": (lambda: like.jax.key(42).fold_in(7), lambda key: like.jax.normal(key, (3,))),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_pickle_goes_on_where_it_was(kind: str) -> None:
    (make, use), stored = KINDS[kind], pickle.loads((STORED / f"{kind}.pickle").read_bytes())
    retraced = make()
    use(retraced)
    assert type(stored) is type(retraced)
    assert_same(use(stored), use(retraced))


def test_every_file_is_opened() -> None:
    assert {file.stem for file in STORED.iterdir()} == set(KINDS)
