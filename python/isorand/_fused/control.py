"""What a simulation's function calls beside NumPy: loops, checks, constants and its index."""

import contextlib
import inspect
import itertools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from isorand._fused import tree
from isorand._fused.arrays import table
from isorand._fused.draws import KeyExpr
from isorand._fused.elementwise import objects
from isorand._fused.expr import (
    BOOL,
    INT64,
    UINT64,
    Expr,
    Traced,
    common,
    convert,
    fitted,
    is_single,
    kind_of,
    lift,
    weakened,
    word,
)
from isorand._fused.trace import Kind, Scope, current
from isorand._generator import Key
from isorand._native import numpy_dtype
from isorand._types import DType

Carried = TypeVar("Carried")


def index() -> Any:
    """The index of the work item, which acts as a Python integer does.

    Examples
    --------
    >>> @isorand.simulation
    ... def noisy(rng, values):
    ...     values[isorand.index()] += rng.integers(10)
    >>> values = np.array([100, 200, 300])
    >>> noisy.run(isorand.Rng(1), 3, values)
    >>> np.array_equal(values, [100, 200, 300] + isorand.Rng(1).integers(10, size=3))
    True
    """
    own = Expr(current().recorder.index(), UINT64)
    return weakened(fitted(own, INT64, "isorand.index() needs the items to be below 2^63"))


def constant(value: Any, dtype: DType = None) -> Any:
    """A number as an expression, an array as one that expressions can index, or a key.

    NumPy's functions of an expression give the same bits on every machine, which those of a plain
    number may not.

    Examples
    --------
    >>> @isorand.simulation
    ... def prize(rng):
    ...     return isorand.constant([0, 5, 100])[rng.integers(3)] * np.exp(isorand.constant(-0.05))
    >>> prize.run(isorand.Rng(1), 1000).max
    95.1229424500714
    """
    if isinstance(value, Key):
        return KeyExpr(*[word("a key", half) for half in of_philox("a key", value)])
    if is_single(value):
        return lift(value) if dtype is None else convert(value, numpy_dtype(dtype))
    return table(value if dtype is None else np.asarray(value, numpy_dtype(dtype)))


def of_philox(name: str, value: Any) -> Any:
    """A key or a generator, unless it is on a generator that simulations lack."""
    if (own := value._generator if isinstance(value, Key) else value.generator) != "philox4x32":
        raise ValueError(f"{name} must be on philox4x32 for a simulation, and is on {own}")
    return value


def require(condition: Any, message: str = "a requirement does not hold") -> None:
    """Fails the run with `message` and the item's index, unless `condition` holds.

    Examples
    --------
    >>> @isorand.simulation
    ... def checked(rng):
    ...     isorand.require(rng.normal() < 1, "too large")
    >>> try:
    ...     checked.run(isorand.Rng(42), 1000)
    ... except ValueError as error:
    ...     print(str(error).splitlines()[0])
    item 0: too large
    """
    for own in objects(condition).flat:
        current().here().require(truth(own), message)


def truth(condition: Any) -> int:
    return lift(condition).astype(BOOL)._use()


def repeat(count: Any, initial: Carried, body: Callable[[Any, Carried], Carried]) -> Carried:
    """A loop of `count` passes, which may differ between items.

    A Python `for` also works, and is unrolled. This keeps a long loop's program short.

    Parameters
    ----------
    count : int or expression
        The number of passes.
    initial : number, expression, array, or a tuple, list or dict of them
        The values that the loop carries.
    body : callable
        From the number of the pass and the carried values to their next. Its draws are fresh in
        each pass.

    Examples
    --------
    >>> @isorand.simulation
    ... def walk(rng, steps):
    ...     return isorand.repeat(steps, 0.0, lambda step, x: x + rng.normal())
    >>> round(walk.run(isorand.Rng(1), 100_000, 25).variance)
    25
    """
    if kind_of(count)[0].kind not in "iu":
        raise TypeError(f"count must be an integer, got one of {kind_of(count)[0]}")
    count = lift(count)
    return record(count if count.dtype == UINT64 else count.astype(INT64), initial, None, body)  # type: ignore[no-any-return]


def repeat_while(
    cap: Any,
    initial: Carried,
    condition: Callable[[Carried], Any],
    body: Callable[[Any, Carried], Carried],
) -> Carried:
    """Like `repeat`, but it runs while `condition` holds of the carried values.

    If the condition still holds in any item after `cap` passes, the run fails.

    Examples
    --------
    >>> @isorand.simulation
    ... def draws_to_pass_1(rng):
    ...     more = lambda step, state: (state[0] + rng.random(), state[1] + 1)
    ...     return isorand.repeat_while(100, (0.0, 0), lambda state: state[0] < 1, more)[1]
    >>> round(draws_to_pass_1.run(isorand.Rng(1), 100_000).mean, 1)
    2.7
    """
    return record(word("cap", cap), initial, condition, body)  # type: ignore[no-any-return]


def surroundings(body: Any) -> dict[str, Any]:
    """The variables that `body` shares with its surroundings, and the first parts of each."""
    found = {}
    if inspect.isfunction(body):
        code, cells = body.__code__, body.__closure__ or ()
        found = {name: body.__globals__.get(name) for name in code.co_names}
        for name, cell in zip(code.co_freevars, cells, strict=True):
            with contextlib.suppress(ValueError):
                found[name] = cell.cell_contents
    for name, value in list(found.items()):
        if not (inspect.ismodule(value) or isinstance(value, Traced)):
            parts = value if isinstance(value, dict | list) else getattr(value, "__dict__", {})
            pairs = enumerate(parts) if isinstance(parts, list) else parts.items()
            found |= {f"{name}'s {key!r}": own for key, own in itertools.islice(pairs, 256)}
    return found


def record(count: Expr, initial: Any, condition: Callable[[Any], Any] | None, body: Any) -> Any:
    """Records a loop. A carried value's kind holds both its first value and its later ones."""
    trace, leaves = current(), list[Any]()
    structure = tree.flatten(initial, leaves, expands=True)
    leaves = [constant(leaf) if isinstance(leaf, Key) else leaf for leaf in leaves]
    if any(isinstance(leaf, KeyExpr) for leaf in leaves):
        return record(count, tree.build(structure, iter(leaves)), condition, body)

    def typed(nodes: list[int], kinds: list[Kind]) -> Any:
        values = (Expr(node, *kind) for node, kind in zip(nodes, kinds, strict=True))
        return tree.build(structure, (None if leaf is None else next(values) for leaf in leaves))

    firsts = [leaf for leaf in leaves if leaf is not None]
    number, trace.loops = trace.loops, trace.loops + 1
    kinds = trace.hints.get(number) or [kind_of(leaf) for leaf in firsts]
    nodes = [convert(leaf, kind[0])._use() for leaf, kind in zip(firsts, kinds, strict=True)]
    loop, step, carried = trace.recorder.begin_loop(count._use(), nodes, condition is not None)
    trace.scopes.append(Scope())
    narrowings = trace.narrowings
    if condition is not None:
        holds = truth(condition(typed(carried, kinds)))
        trace.here().go_on_if(loop, holds)
    before = surroundings(body)
    result = body(weakened(Expr(step, count.dtype).astype(INT64)), typed(carried, kinds))
    for name, value in surroundings(body).items():
        if is_single(value) and before.get(name, value) is not value:
            raise TypeError(f"a loop's body is traced once, so have it carry {name}, not assign it")
    if (found := tree.flatten_as(structure, result)) is None or [
        each is None for each in found
    ] != [each is None for each in leaves]:
        raise TypeError(f"a loop's body must return what it carries: {initial!r}, got {result!r}")
    nexts = [leaf for leaf in found if leaf is not None]
    joined = [
        (common(kind, own)[0], kind[1] and own[1])
        for kind, own in zip(kinds, map(kind_of, nexts), strict=True)
    ]
    # The body is right as it was traced unless a dtype has changed, or a value's weakness mattered.
    has_changed = [own[0] for own in joined] != [own[0] for own in kinds]
    # One that is still weak may depend on one that no longer is.
    may_matter = trace.narrowings > narrowings or any(is_weak for _, is_weak in joined)
    if has_changed or (joined != kinds and may_matter):
        trace.hints[number], trace.is_stale = joined, True
    pairs = zip(nexts, joined, kinds, strict=True)
    nodes = [convert(leaf, new[0]).astype(old[0])._use() for leaf, new, old in pairs]
    lasts = trace.recorder.end_loop(loop, nodes)
    trace.scopes.pop().is_open = False
    triples = zip(lasts, joined, kinds, strict=True)
    return typed([Expr(node, old[0]).astype(new[0])._use() for node, new, old in triples], joined)
