"""Scopes, in which the key of a draw follows from names, and not from the draws before it."""

import hashlib
import operator
import os
import secrets
import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field, replace
from typing import Any, SupportsIndex

import torch

from isorand._native import State
from isorand.torch._examples import Batch


@dataclass(frozen=True)
class Scope:
    """One opening of a scope."""

    seed: int
    names: tuple[str | int, ...]
    key: State
    batch: Batch | None = None
    # Inside `initialize`, a draw on the meta device counts, as it would on any other.
    counts_meta: bool = False
    # What tells it from every other, in this process or in one that has saved a generator's state.
    token: int = field(default_factory=lambda: secrets.randbits(63) | 1, init=False)


class Current(threading.local):
    """This thread's scope, the draws that it has made, and the axis that holds any examples."""

    scope: Scope | None = None
    draws = 0
    axis: int | None = None

    def move_to(self, scope: Scope | None, draws: int = 0, axis: int | None = None) -> None:
        self.scope, self.draws, self.axis = scope, draws, axis

    def next_key(self, scope: Scope) -> State:
        self.draws += 1
        return scope.key.derive(self.draws - 1)

    def has_examples(self) -> bool:
        return self.axis is not None and self.scope is not None and self.scope.batch is not None


current = Current()
_is_enabled = False


def register(undo: ExitStack) -> None:
    global _is_enabled
    _is_enabled = True
    undo.callback(switch_off)


def switch_off() -> None:
    global _is_enabled
    _is_enabled = False
    leave()


def leave() -> None:
    current.move_to(None)


# Workers that were forked inside a scope would all repeat its draws.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=leave)


class Block(AbstractContextManager[None]):
    """A `with` block that `torch.compile` does not trace, so a new name recompiles nothing."""

    def __init__(self, enter: Callable[[ExitStack], None]) -> None:
        self.enter = enter
        self.exits: list[ExitStack] = []

    @torch.compiler.disable
    def __enter__(self) -> None:
        with ExitStack() as undo:
            self.enter(undo)
            self.exits.append(undo.pop_all())

    @torch.compiler.disable
    def __exit__(self, *_: object) -> None:
        self.exits.pop().close()


def opened(
    names: tuple[str | int, ...], seed: int | None, axis: int | None = None, **fields: Any
) -> Block:
    """A scope within the current one, with these `fields`. `axis` goes with a `batch` there."""

    def enter(undo: ExitStack) -> None:
        outer, generator = current.scope, torch.default_generator
        if not _is_enabled:
            raise RuntimeError("a scope has no effect unless isorand.torch.enable() comes first")
        if outer and outer.batch and fields.get("batch"):
            raise RuntimeError(
                "isorand.torch.examples is already open; open it once for each microbatch, and "
                "name what is inside it with isorand.torch.scope"
            )
        initial = generator.initial_seed()
        own = seed if seed is not None else outer.seed if outer else initial
        path = (*(outer.names if outer else ()), *names)
        key = key_of(own, path)
        inner = replace(outer, seed=own, names=path, key=key) if outer else Scope(own, path, key)
        undo.callback(current.move_to, outer, current.draws, current.axis)
        undo.callback(undo_seeding, initial, generator.get_state())
        current.move_to(replace(inner, **fields), 0, axis if "batch" in fields else current.axis)

    return Block(enter)


def undo_seeding(seed: int, state: torch.Tensor) -> None:
    """A scope's draws leave the generator alone, but code inside it may have seeded that."""
    generator = torch.default_generator
    now = generator.get_state()
    # Any other change is another thread's draw, which must not be repeated.
    if not torch.equal(now, state) and (
        generator.initial_seed() != seed
        or torch.equal(now, torch.Generator().manual_seed(seed).get_state())
    ):
        generator.set_state(state)


def key_of(seed: int, names: Iterable[str | int]) -> State:
    digest = hashlib.sha256()
    for name in (seed, *names):
        text = str(name).encode(errors="surrogatepass")
        digest.update(b"%b%d:%b" % (b"s" if isinstance(name, str) else b"i", len(text), text))
    words = (int.from_bytes(digest.digest()[at : at + 8], "big") for at in (0, 8))
    return State(next(words), next(words), "philox4x32")


def integer(what: str, value: Any, kind: str = "an integer") -> int:
    try:
        return int(operator.index(value))
    except TypeError:
        raise TypeError(f"{what} must be {kind}, got {value!r}") from None


def checked_axis(axis: SupportsIndex | None) -> int | None:
    if axis is not None and not 0 <= integer("axis", axis) < 64:
        raise ValueError(f"axis must be from 0 to 63, counting from the first, got {axis}")
    return None if axis is None else integer("axis", axis)


@torch.compiler.disable
def scope(
    *names: str | SupportsIndex, seed: SupportsIndex | None = None
) -> AbstractContextManager[None]:
    """A block whose n-th draw depends only on the seed, its names and those around it, and n.

    It belongs to the thread that opens it, and leaves PyTorch's generator as it was. Opening it
    again repeats its draws, so one of its names, or of those around it, is usually the step.

    Parameters
    ----------
    *names : str or int
        Such as "layer" and the layer's number.
    seed : int, optional
        The default is that of the scope around it, or else `torch.initial_seed()`. That differs
        between a `DataLoader`'s workers, so a dataset must give one.

    Examples
    --------
    >>> import torch
    >>> isorand.torch.enable()
    >>> with isorand.torch.scope("crop", 7, seed=0):
    ...     torch.rand(2)
    tensor([0.2029, 0.1383])
    >>> isorand.torch.disable()
    """
    kind = "a string or an integer"
    path = (str.__str__(x) if isinstance(x, str) else integer("a name", x, kind) for x in names)
    own = None if seed is None else integer("seed", seed)
    if own is not None and not -(2**63) <= own < 2**64:
        raise ValueError(f"seed must be from -2^63 to 2^64 - 1, as for manual_seed, got {own}")
    return opened(tuple(path), None if own is None else own % 2**64)


@torch.compiler.disable
def examples(
    indices: Any, *, step: SupportsIndex, axis: SupportsIndex | None = 0
) -> AbstractContextManager[None]:
    """A scope of the step, in which masks and noise follow the example and not the rank.

    A tensor's first axis must hold these examples, each one or more times in a row. An element
    depends on its example's index and on its place along the other axes, but not on their lengths.
    A draw of one element is common to all the examples. But where there is only one example, such
    a tensor is that one's if it has an axis, so write a common draw as `torch.rand(())`.

    Parameters
    ----------
    indices : sequence, array or tensor of int
        The places of this rank's or this microbatch's examples in the step's whole batch. Any other
        numbers that tell them apart will do, from 0 to 2^63 - 1.
    step : int
        The number of the optimiser's step, which all its microbatches share.
    axis : int
        Another axis that holds them, such as 1 for `batch_first=False`. PyTorch's attention and
        recurrent layers know where their own batch lies.

    Examples
    --------
    >>> import torch
    >>> isorand.torch.enable()
    >>> with isorand.torch.examples(range(4), step=0):
    ...     whole = torch.randn(4, 9)
    >>> with isorand.torch.examples([3, 1], step=0):
    ...     torch.equal(torch.randn(2, 5), whole[[3, 1], :5])
    True
    >>> isorand.torch.disable()
    """
    names = ("examples", integer("step", step))
    return opened(names, None, batch=Batch.checked(indices), axis=checked_axis(axis))


@torch.compiler.disable
def batch_axis(axis: SupportsIndex | None) -> AbstractContextManager[None]:
    """A block within `examples` whose tensors hold those along another axis.

    Outside `examples` it has no effect.

    Parameters
    ----------
    axis : int or None
        With None no axis holds them, and they all share each draw, as they would a weight's noise.

    Examples
    --------
    >>> import torch
    >>> isorand.torch.enable()
    >>> with isorand.torch.examples([3, 1], step=0), isorand.torch.batch_axis(None):
    ...     torch.randperm(5).shape
    torch.Size([5])
    >>> isorand.torch.disable()
    """
    own = checked_axis(axis)

    def enter(undo: ExitStack) -> None:
        undo.callback(setattr, current, "axis", current.axis)
        current.axis = own

    return Block(enter)
