"""Each public name has a docstring with an example, and every example runs."""

import doctest
import importlib
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import isorand
from isorand import like

ROOT = Path(__file__).parents[2]
MODULES = [
    "isorand",
    "isorand.dask",
    "isorand.numba",
    "isorand.torch",
    "isorand.like",
    *(f"isorand.like.{name}" for name in like.__all__),
]


def public() -> Iterator[tuple[str, Any]]:
    for path in MODULES:
        module = importlib.import_module(path)
        yield path, module
        # Numba's draws are made from `Rng`'s methods, and point to their docstrings.
        for name in ["derive"] if path == "isorand.numba" else module.__all__:
            yield f"{path}.{name}", (thing := getattr(module, name))
            for base in thing.__mro__ if inspect.isclass(thing) else ():
                for key, member in (
                    vars(base).items() if base.__module__.startswith("isorand") else ()
                ):
                    is_documented = inspect.isroutine(member) or inspect.isdatadescriptor(member)
                    if (
                        is_documented
                        and not key.startswith("_")
                        and type(member).__name__ not in ("Lacking", "_tuplegetter")
                    ):
                        yield f"{path}.{name}.{key}", member


@pytest.mark.parametrize(
    ("name", "thing"),
    {id(thing): (name, thing) for name, thing in public()}.values(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_docstrings_example_runs(name: str, thing: Any, request: pytest.FixtureRequest) -> None:
    text = inspect.getdoc(thing) or ""
    assert "Examples\n--------\n>>> " in text
    if 'device="cuda:0"' in text:
        request.getfixturevalue("driver")
    test = doctest.DocTestParser().get_doctest(
        text, {"isorand": isorand, "like": like, "np": np}, name, None, 0
    )
    assert doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test).failed == 0


@pytest.mark.parametrize(
    "page", ["README.md", "python/README.md", "docs/python.md", "docs/simulations.md"]
)
def test_a_pages_examples_run(page: str) -> None:
    blocks = re.findall(
        r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE
    )
    assert blocks
    exec("\n".join(blocks), {})
