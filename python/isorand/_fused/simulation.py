"""A function that is traced once, and then run."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any

from isorand._fused import functions, tree
from isorand._fused.arguments import Form, declare, describe
from isorand._fused.control import index
from isorand._fused.expr import is_single, lift
from isorand._fused.reductions import Covariance, Covaried, Items, Partial, span
from isorand._fused.trace import CURRENT, Kind, Trace, place_of
from isorand._fused.traced import Kernel, Progress, Traced
from isorand._native import with_ieee_defaults

# Importing it has registered NumPy's functions and ufuncs.
del functions

# The most traces that a simulation keeps, and the most numbers in the lists among its arguments.
MAX_TRACES = 64
MAX_LEAVES = 1 << 14


class Simulation:
    """What `isorand.simulation` makes of a function. Calling it calls the function.

    Examples
    --------
    >>> die = isorand.simulation(lambda rng: rng.integers(1, 7))
    >>> 1 <= die(isorand.Rng(1)) <= 6
    True
    """

    __module__ = "isorand"

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"a simulation is made of a function, got {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._traces: dict[Any, list[Traced]] = {}

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._function(*arguments, **named)

    def run(
        self,
        rng: Any,
        items: Items,
        /,
        *arguments: Any,
        device: Any = None,
        progress: Progress = False,
        **named: Any,
    ) -> Any:
        """Runs the work items, and gives a `Summary` for each value that the function returns.

        Parameters
        ----------
        rng : Rng
            The function's first argument, which may also be a `Key` or anything else. A generator
            moves on by the end of the range.
        items : int or range
            The indices of the items, or their number.
        *arguments, **named
            The function's other arguments: numbers, arrays, keys, generators, histograms and
            quantiles, and tuples, lists, dicts and dataclasses of those.
        device : str
            "cpu", "cuda" or one such as "cuda:0". The default is where the arrays are.
        progress : bool or callable
            True shows a bar, and needs tqdm. A callable is given the number of items done.

        Examples
        --------
        >>> excess = isorand.simulation(lambda rng, level: np.maximum(rng.normal() - level, 0))
        >>> print(f"{excess.run(isorand.Rng(1), 1_000_000, 0.0):.2f}")
        0.40 ± 0.00
        """
        traced, partials = self._run(items, (rng, *arguments), named, device, progress)
        return traced.build([own and own.finish(items) for own in partials])

    def partial(
        self,
        rng: Any,
        items: Items,
        /,
        *arguments: Any,
        device: Any = None,
        progress: Progress = False,
        **named: Any,
    ) -> Any:
        """The same as `run`, with a `Partial` or a `Covariance` in place of each result.

        Give each machine a part of the range and the same arguments, and merge what they give.

        Examples
        --------
        >>> wait = isorand.simulation(lambda rng: rng.exponential())
        >>> first = wait.partial(isorand.Rng(1), range(70))
        >>> first.merge(wait.partial(isorand.Rng(1), range(70, 99)))
        >>> first.finish(99) == wait.run(isorand.Rng(1), 99)
        True
        """
        traced, partials = self._run(items, (rng, *arguments), named, device, progress)
        return traced.build(partials)

    def listing(self, *arguments: Any, **named: Any) -> str:
        """The program that the function records for such arguments, a line for each node.

        Examples
        --------
        >>> print(isorand.simulation(lambda x: x * x).listing(2.0))
        %0  argument f64 "x"
        %1  mul f64 %0 %0
        %2  reduce %1
        """
        return self._prepare(arguments, named)[0].kernel.program.listing()

    def _run(
        self, items: Items, arguments: Any, named: Any, device: Any, progress: Progress
    ) -> tuple[Traced, list[Any]]:
        (start, stop), (traced, bound) = span(items), self._prepare(arguments, named)
        return traced, traced.kernel.run(bound, start, stop, device, progress)

    def _prepare(self, arguments: Any, named: dict[str, Any]) -> tuple[Traced, list[Any]]:
        """The trace for these arguments, and what a run binds for them."""
        leaves, bound = list[Any](), list[Any]()
        structure = tree.flatten((arguments, named), leaves)
        if len(leaves) > MAX_LEAVES:
            raise ValueError(
                f"the arguments have over {MAX_LEAVES} parts; pass a long list as an array"
            )
        forms = tuple([describe(leaf, bound) for leaf in leaves])
        for traced in self._traces.get((structure, forms), ()):
            if all(bound[at] == length for at, length in traced.lengths.items()):
                return traced, bound
        hints: dict[int, list[Kind]] = {}
        while (found := with_ieee_defaults(self._trace, structure, forms, bound, hints)) is None:
            pass
        if sum(map(len, list(self._traces.values()))) >= MAX_TRACES:
            self._traces = {}
        self._traces.setdefault((structure, forms), []).append(found)
        return found, bound

    def _trace(
        self,
        structure: Any,
        forms: tuple[Form, ...],
        bound: list[Any],
        hints: dict[int, list[Kind]],
    ) -> Traced | None:
        """Traces the function, unless that shows that its loops must be traced again."""
        trace = Trace(hints)
        outer = CURRENT.set(trace)
        try:
            names, numbered = self._names(structure), enumerate(bound)
            seen = [declare(*pair, numbered) for pair in zip(names, forms, strict=True)]
            arguments, named = tree.build(structure, iter(seen))
            leaves = list[Any]()
            returned = tree.flatten(self._function(*arguments, **named), leaves, expands=True)
            if trace.is_stale:
                return None
            joint = [leaf.values for leaf in leaves if isinstance(leaf, Covaried)]
            results = [result_of(leaf) for leaf in leaves]
            if len(joint) > 1:
                raise ValueError("a simulation may return only one Covariance")
            reduced = [lift(leaf)._use() for leaf in leaves if is_single(leaf)]
            program = trace.recorder.finish(reduced, [own._use() for each in joint for own in each])
        except (TypeError, ValueError, IndexError, ArithmeticError, AttributeError) as error:
            raise located(error, trace) from error.__cause__
        finally:
            CURRENT.reset(outer)
        outputs = [trace.arrays[name] for name in trace.stores]
        kernel = Kernel(program, trace.journal, trace.tables, trace.stores, outputs, results)
        return Traced(kernel, trace.lengths, returned)

    def _names(self, structure: Any) -> Iterator[str]:
        """The name of each leaf of the arguments."""
        (_, _, positional), (_, keys, named) = structure[2]
        kinds = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
        own = [
            each.name
            for each in inspect.signature(self._function).parameters.values()
            if each.kind in kinds
        ]
        for k, child in enumerate(positional):
            yield from tree.paths(child, own[k] if k < len(own) else f"argument {k}")
        for key, child in zip(keys, named, strict=True):
            yield from tree.paths(child, key)

    def __reduce__(self) -> tuple[Any, ...]:
        # Where this has taken the function's name, pickle can find that only through this.
        name = getattr(self._function, "__qualname__", "")
        module: Any = sys.modules.get(self.__module__)
        if (
            functools.reduce(lambda at, own: getattr(at, own, None), name.split("."), module)
            is self
        ):
            self._function.__qualname__ = f"{name}._function"
        return Simulation, (self._function,)

    def __repr__(self) -> str:
        return f"<Simulation of {getattr(self, '__name__', self._function)}>"


def result_of(leaf: Any) -> Any:
    if leaf is None or is_single(leaf) or isinstance(leaf, Covaried):
        return None if leaf is None else Partial if is_single(leaf) else Covariance
    raise TypeError(f"a simulation must return expressions, got {type(leaf).__name__}")


def located(error: Exception, trace: Trace) -> Exception:
    """`error`, with the user's line at the end of its message."""
    place = place_of(error)
    if trace.misuse and trace.misuse[0] == place and trace.misuse[1] is not error:
        error = trace.misuse[1].with_traceback(error.__traceback__)
    if len(error.args) == 1 and isinstance(error.args[0], str) and "\n  File " not in error.args[0]:
        error.args = (error.args[0] + place,)
    return error


def simulation(function: Callable[..., Any]) -> Simulation:
    """Makes a Monte Carlo kernel of a function that describes one work item.

    The function is traced once for each set of types of its arguments. The kernel draws its
    random numbers where it uses them, and its results have the same bits on any device and any
    number of machines. What the function reads from outside itself is a constant.

    Examples
    --------
    >>> @isorand.simulation
    ... def put(rng, strike):
    ...     price = 50.0
    ...     for _ in range(4):
    ...         price = price * np.exp(rng.normal(-0.01125, 0.15))
    ...     return np.maximum(strike - price, 0.0)
    >>> print(f"{put.run(isorand.Rng(5), 10**6, 55.0):.1f}")
    9.1 ± 0.0
    """
    return Simulation(function)


@simulation
def count_values(counter: Any, values: Any, start: Any) -> None:
    counter.add(values[index() - start])
