"""A function's program, and one run of it on this machine."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isorand._fused import tree
from isorand._fused.journal import Journal
from isorand._fused.reductions import Covariance
from isorand._native import Program, with_ieee_defaults

Progress = bool | Callable[[int], object]


@dataclass(slots=True)
class Kernel:
    """All that a run needs beside its arguments. It pickles without the user's code."""

    program: Program
    journal: Journal
    # What the `Trace` has found.
    tables: list[NDArray[Any]]
    stores: dict[str, str]
    # The places of the arrays that are written, among what a run binds.
    outputs: list[int]
    # For each leaf of what the function returned, its class of partial result, or None.
    results: list[Any]

    def run(
        self, bound: list[Any], start: int, stop: int, device: Any, progress: Progress
    ) -> list[Any]:
        """Runs those items, and gives a partial result or None for each leaf."""
        if not (callable(progress) or progress):
            return self._run(bound, start, stop, device, None)
        with reporter(progress, stop - start) as report:
            return self._run(bound, start, stop, device, report)

    def _run(self, bound: list[Any], start: int, stop: int, device: Any, report: Any) -> list[Any]:
        gapped, given = self._gapped(bound), bound + self.tables
        before = {at: bound[at].copy() for at in gapped}
        for at in gapped:
            given[at] = before[at].copy()
        try:
            natives = self.program.run(given, start, stop, device, report)
        except ValueError as error:
            # The mark is taken off, so that a run whose callback made this one leaves it alone.
            if name := vars(error).pop("_buffer", None):
                error.args = (f"{error}{self.stores[name]}",)
            raise
        for at in gapped:
            # Another thread may have written other elements meanwhile.
            bits = f"u{before[at].itemsize}"
            np.copyto(bound[at], given[at], where=given[at].view(bits) != before[at].view(bits))
        # The plain reductions come first, and then any covariance.
        plain = iter(natives)
        return [
            kind and kind._of(natives[-1] if kind is Covariance else next(plain))
            for kind in self.results
        ]

    def _gapped(self, bound: list[Any]) -> list[int]:
        """The places of the outputs that are NumPy's arrays with gaps, and so are copied."""
        gapped = [
            at
            for at in self.outputs
            if type(bound[at]) is np.ndarray
            and bound[at].flags.writeable
            and not bound[at].flags.c_contiguous
        ]
        for at in gapped:
            for other, name in zip(self.outputs, self.stores, strict=True):
                is_rival = other != at and isinstance(bound[other], np.ndarray)
                if is_rival and np.shares_memory(bound[at], bound[other]):
                    raise ValueError(f"{name} is written, and overlaps another array that is")
        return gapped

    def __reduce__(self) -> tuple[Any, ...]:
        rest = self.tables, self.stores, self.outputs, self.results
        return remade, (self.journal.portable(), *rest)


def remade(calls: Any, *rest: Any) -> Kernel:
    journal = Journal()
    return Kernel(with_ieee_defaults(journal.replay, calls), journal, *rest)


@dataclass(slots=True)
class Traced:
    """A function's kernel, for one structure and form of its arguments."""

    kernel: Kernel
    # The lengths that it has used as numbers, by their places among what a run binds.
    lengths: dict[int, int]
    # What the function returned.
    structure: tree.Structure

    def build(self, leaves: list[Any]) -> Any:
        return tree.build(self.structure, iter(leaves), np.ndarray)


@contextlib.contextmanager
def reporter(progress: Progress, total: int) -> Iterator[Callable[[int], object]]:
    """What to call with the number of items that are done. It is called last with them all."""
    with contextlib.ExitStack() as stack:
        if callable(progress):
            report = progress
        else:
            from tqdm.auto import tqdm

            bar = stack.enter_context(tqdm(total=total, unit=" items", unit_scale=True))

            def report(done: int) -> object:
                return bar.update(done - bar.n)

        yield report
        report(total)
