"""Weights that follow the names of their modules."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import nn

from isorand.torch import _scopes

# Where FSDP, activation checkpointing and `torch.compile` keep the module that they wrap.
WRAPPED = ("_fsdp_wrapped_module", "_checkpoint_wrapped_module", "_orig_mod")
PARALLEL = (nn.DataParallel, nn.parallel.DistributedDataParallel)


def initialize(model: nn.Module, init: Callable[[Any], object] | None = None) -> None:
    """Gives each module weights that depend only on the seed and on its name.

    So they are the same whether or not the model was built on the meta device, and in any shards or
    pipeline stages. Modules that are still on the meta device are passed over.

    Parameters
    ----------
    model : Module
        The prefixes that DDP, FSDP, checkpointing and `torch.compile` add are no part of a name.
    init : callable, optional
        It is called on each module, children first, in a `scope` of that module's qualified name.
        The default calls `reset_parameters`, and warns of any parameter that this leaves out.

    Examples
    --------
    >>> import torch
    >>> isorand.torch.enable()
    >>> whole = torch.nn.ModuleDict({name: torch.nn.Linear(3, 3) for name in "ab"})
    >>> stage = torch.nn.ModuleDict({"b": torch.nn.Linear(3, 3, device="meta")})
    >>> for model in (whole, stage.to_empty(device="cpu")):
    ...     isorand.torch.initialize(model)
    >>> torch.equal(stage["b"].weight, whole["b"].weight)
    True
    >>> isorand.torch.disable()
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"model must be a torch.nn.Module, got {type(model).__name__}")
    missed: dict[str, torch.Tensor] = {}
    owned: set[int] = set()
    hidden = {key: (x, x._version) for key, x in model.named_parameters() if is_hidden(key, x)}
    for name, module in children_first(model, "", set()):
        tensors = [*module.parameters(False), *module.buffers(False)]
        tensors = tensors or [*module.parameters(), *module.buffers()]
        if tensors and all(each.is_meta for each in tensors):
            continue
        # `MultiheadAttention` and `Transformer` have only `_reset_parameters`.
        reset = getattr(module, "reset_parameters", getattr(module, "_reset_parameters", None))
        with _scopes.opened((name,), None, batch=None, counts_meta=True), torch.no_grad():
            # A tied weight keeps its first values, which it has in a stage with only that owner.
            tied = [(x, x.clone()) for x in module.parameters(False) if id(x) in owned]
            owned.update(map(id, module.parameters(False)))
            if init is not None:
                init(module)
            elif reset is not None:
                reset()
            else:
                missed.update(module.named_parameters(name, recurse=False))
            for weight, first in tied:
                weight.copy_(first)
        if missed and reset is not None:
            covered = set(map(id, module.parameters()))
            missed = {key: x for key, x in missed.items() if id(x) not in covered}
    if missed:
        advice = "give initialize an init, such as model._init_weights"
        warnings.warn(f"no reset_parameters covers {', '.join(missed)}; {advice}", stacklevel=2)
    if left := [key for key, (x, version) in hidden.items() if x._version == version]:
        advice = "have init assign to the module's weight, or parametrize it afterwards"
        warnings.warn(f"initialize has not written {', '.join(left)}; {advice}", stacklevel=2)


def is_hidden(name: str, parameter: torch.Tensor) -> bool:
    """Whether it lies behind a parametrization, so that filling the module's weight misses it."""
    return "parametrizations" in name.split(".") and not parameter.is_meta


def children_first(module: nn.Module, name: str, seen: set[int]) -> Iterator[tuple[str, nn.Module]]:
    """Each module but the wrappers, with its name. A shared one has its first name."""
    if id(module) in seen:
        return
    seen.add(id(module))
    wrapped = ("module",) if isinstance(module, PARALLEL) else WRAPPED
    children = dict(module.named_children())
    for key, child in children.items():
        own = name if key in wrapped else f"{name}.{key}" if name else key
        yield from children_first(child, own, seen)
    if children.keys().isdisjoint(wrapped):
        yield name, module
