"""PyTorch's own operators and kernels."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeAlias

import torch

Operator: TypeAlias = Any

# Without autograd, as in inference mode, even the last kind reaches a DTensor or a device whole.
COMPOSED = (
    "CompositeExplicitAutograd",
    "CompositeExplicitAutogradNonFunctional",
    "CompositeImplicitAutograd",
)


def operator(name: str) -> Operator:
    """The operator of `aten` that has a name such as `random_.from`."""
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def seeded() -> dict[str, Operator]:
    """PyTorch's own list of its random operators."""
    names = [name for name in torch._C._dispatch_get_all_op_names() if name.startswith("aten::")]
    operators = {name[6:]: operator(name[6:]) for name in sorted(names)}
    tag = torch.Tag.nondeterministic_seeded
    return {name: op for name, op in operators.items() if tag in op.tags}


def has_kernel(name: str, key: str) -> bool:
    return bool(torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{name}", key))


def composition(name: str) -> Callable[..., Any] | None:
    """PyTorch's kernel for every device, if it has one, which is made of other operators."""
    key = next((key for key in COMPOSED if has_kernel(name, key)), None)
    return partial(operator(name)._op_dk, torch._C._dispatch_key_parse(key)) if key else None


@cache
def kernel(name: str, key: str) -> Callable[..., Any]:
    """The kernel that the operator had for `key` when this was first asked, so before ours."""
    keys = torch._C.DispatchKeySet(torch._C._dispatch_key_parse(key))
    return partial(kernel_with_keys(name, key), keys)


def kernel_with_keys(name: str, key: str) -> Callable[..., Any]:
    """The kernel that the operator now has for `key`. Its first argument is the call's keys."""
    call: Callable[..., Any] = torch.library.get_kernel(operator(name), key).call_boxed
    return call


@cache
def defaults(name: str) -> dict[str, Any]:
    """Its arguments in order, each with its default or None."""
    return {each.name: each.default_value for each in operator(name)._schema.arguments}


def bind(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """Every argument of a call by name, in order. PyTorch leaves out those at their default."""
    names = defaults(name)
    arguments = names | kwargs
    for place, key in enumerate(names):
        if place == len(args):
            break
        arguments[key] = args[place]
    return arguments


def call(name: str, key: str, arguments: dict[str, Any]) -> Any:
    """Calls PyTorch's own kernel."""
    return kernel(name, key)(**arguments)


def replace(
    library: Any, name: str, key: str, function: Callable[..., Any], **options: bool
) -> None:
    # Between compiled graphs, Dynamo would otherwise trace the kernel itself.
    library.impl(name, torch.compiler.disable(function), key, **options)
