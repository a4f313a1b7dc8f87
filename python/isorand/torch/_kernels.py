"""Puts the samplers in place of PyTorch's kernels, and refuses every other kernel that draws."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._prims_common.wrappers import _maybe_resize_out

from isorand._native import with_ieee_defaults
from isorand.torch import _compiler, _keys, _stock
from isorand.torch._devices import OTHERS, by_way_of_cpu, is_other
from isorand.torch._draw import SCALARS, Draw
from isorand.torch._samplers import SAMPLERS
from isorand.torch._scopes import current

SERVED = ("CPU", "CUDA")
GATE = torch._C.DispatchKey.BackendSelect
# PyTorch makes each of these from `empty` and an operator that fills. Doing that here spares the
# commonest calls a second pass through the dispatcher.
FILLERS = {
    **dict.fromkeys(("rand", "rand.generator"), "uniform_"),
    **dict.fromkeys(("randn", "randn.generator"), "normal_"),
    **dict.fromkeys(("randint", "randint.generator"), "random_.to"),
    **dict.fromkeys(("randint.low", "randint.low_generator"), "random_.from"),
}
# PyTorch marks these as random, but they draw nothing.
HARMLESS = (
    "_cudnn_attention_forward_no_dropout_inplace",
    "_flash_attention_forward_no_dropout_inplace",
    "_fused_sdp_choice",
)


def register(library: Any) -> None:
    for name in ("_sample_dirichlet", "binomial"):
        # Without this, tracing would run the real kernel on zeros, and take a key.
        if not _stock.has_kernel(name, "Meta"):
            library.impl(name, alike, "Meta")
    for name in _stock.seeded().keys() - HARMLESS:
        kernels: dict[str, Callable[..., Any]] = {}
        for key in SERVED:
            if _stock.has_kernel(name, key):
                _stock.kernel(name, key)
                kernels[key] = partial(refuse, name, key)
            if name in SAMPLERS:
                kernels[key] = partial(serve, name)
            if key in kernels:
                _stock.replace(library, name, key, kernels[key])
        # A factory has a kernel at the gate, which reads its argument `device`.
        is_factory = _stock.has_kernel(name, GATE.name)
        onward = _stock.kernel_with_keys(name, GATE.name) if is_factory else None
        _stock.replace(library, name, GATE.name, gate(name, kernels, onward), with_keyset=True)


def gate(
    name: str, kernels: dict[str, Callable[..., Any]], factory: Callable[..., Any] | None
) -> Callable[..., Any]:
    """The kernel that runs just before a device's, and so sees one that is registered later."""
    operator, filler = _stock.operator(name), FILLERS.get(name)
    options = {"dtype": torch.int64} if name.startswith("randint") else {}

    def redispatch(keys: Any, /, *args: Any, **kwargs: Any) -> Any:
        return operator.redispatch(keys.remove(GATE), *args, **kwargs)

    onward = factory or redispatch

    def kernel(keys: Any, /, *args: Any, **kwargs: Any) -> Any:
        device = kwargs.get("device") if factory else None
        key = key_of_device(device) if device else key_below_gate(keys.raw_repr())
        if key in kernels and not factory:
            return kernels[key](*args, **kwargs)
        if key in SERVED and filler and device and kwargs.get("layout") in (None, torch.strided):
            generator, (*bounds, size) = kwargs.pop("generator", None), args
            out = torch.empty(size, **(options | kwargs))
            return serve(filler, out, *bounds, generator=generator)
        if key in OTHERS and name in SAMPLERS:
            return serve(name, *args, **kwargs)
        if key in OTHERS and _stock.has_kernel(name, key):
            # The device's own kernel would draw, where PyTorch's general one calls ours.
            if composed := _stock.composition(name):
                return composed(*args, **kwargs)
            require_no_draw(name, key, _stock.bind(name, args, kwargs))
        if key == "Meta" and name in SAMPLERS and (scope := current.scope) and scope.counts_meta:
            draws = current.draws + 1
            result = onward(keys, *args, **kwargs)
            # A kernel for the meta device may be made of other draws.
            current.draws = draws
            return result
        return onward(keys, *args, **kwargs)

    return kernel


@cache
def key_of_device(device: torch.device) -> str:
    return str(torch._C._dispatch_key_for_device(device.type))


@cache
def key_below_gate(keys: int) -> str:
    """The name of the next of these dispatch keys, which PyTorch takes microseconds to find."""
    return str(
        torch._C.DispatchKeySet.from_raw_repr(keys).remove(GATE).highestPriorityTypeId().name
    )


def alike(tensor: Tensor, *others: Any, **options: Any) -> Tensor:
    return tensor.new_empty(tensor.shape)


def refuse(name: str, key: str, /, *args: Any, **kwargs: Any) -> Any:
    arguments = _stock.bind(name, args, kwargs)
    require_no_draw(name, key, arguments)
    return _stock.call(name, key, arguments)


def require_no_draw(name: str, key: str, arguments: dict[str, Any]) -> None:
    """Refuses a call of a kernel that has its own generator, unless it would draw nothing."""
    dropout = arguments.get("dropout_p", arguments.get("dropout"))
    if dropout == 0 or arguments.get("train") is False:
        return
    if dropout is not None:
        advice = "set its dropout to 0, or use scaled_dot_product_attention or torch.nn's RNNs"
    else:
        advice = "compose it from torch.rand or another random operator"
    raise RuntimeError(
        f"isorand cannot give aten::{name} the same values everywhere, since it draws inside its "
        f"{key} kernel; {advice}, or call isorand.torch.disable()"
    )


def serve(name: str, /, *args: Any, **kwargs: Any) -> Any:
    return run(name, _stock.bind(name, args, kwargs), whole)


def whole(generator: torch.Generator | None, device: torch.device) -> Draw:
    return Draw(_keys.take(generator, device), examples=_keys.examples())


def run(name: str, arguments: dict[str, Any], start: Callable[[Any, Any], Draw]) -> Any:
    """Calls the sampler of `name` on plain tensors. `start` takes the key of a call."""
    generator, first, outline = arguments.pop("generator", None), None, []
    for x in arguments.values():
        if type(x) not in SCALARS and isinstance(x, Tensor):
            first = x if first is None else first
            x = x.dtype if x.is_cpu or name.startswith("randperm") else stand_in(x)
        outline.append(x)
    assert first is not None
    _compiler.refuse_other_draws(name, arguments, first)
    sampler, takes_key, has_out, may_warn = plan(name, *outline)
    if may_warn:
        check(name, dict(zip(arguments, outline, strict=True)))
    values = [*arguments.values()]
    out = values.pop() if has_out else None
    try:
        draw = start(generator, first.device) if takes_key else Draw(None)
        if is_other(first) and not name.endswith("dropout"):
            copied = partial(by_way_of_cpu, partial(sampler, draw), values, written(name))
            result = with_ieee_defaults(copied, first.device)
        else:
            result = with_ieee_defaults(sampler, draw, *values)
    except (ValueError, TypeError) as error:
        rehearse(
            name, {key: on_cpu(x) if isinstance(x, Tensor) else x for key, x in arguments.items()}
        )
        raise RuntimeError(f"isorand refuses this call of aten::{name}: {error}") from error
    return result if out is None else _maybe_resize_out(out, result.shape).copy_(result)


@cache
def written(name: str) -> dict[int, bool]:
    """The place of each tensor that the sampler of `name` overwrites, and whether it reads that."""
    own = [each for each in _stock.operator(name)._schema.arguments if each.name != "generator"]
    return {
        place: (name, each.name) == ("rrelu_with_noise_", "self")
        for place, each in enumerate(own)
        if each.is_write and (each.name != "out" or name.startswith("randperm"))
    }


class Plan(NamedTuple):
    """What follows from the dtypes and the scalars of a call."""

    sampler: Callable[..., Any]
    takes_key: bool
    # Whether the last argument is an `out` that the sampler's result is copied to.
    has_out: bool
    # Whether PyTorch's kernel may warn, so that each call must be checked anew.
    may_warn: bool


@lru_cache(1024)
def plan(name: str, *outline: Any) -> Plan:
    """The plan of a call that PyTorch's own kernel accepts. A dtype stands for each tensor."""
    names = (key for key in _stock.defaults(name) if key != "generator")
    arguments = dict(zip(names, outline, strict=True))
    has_out = "out" in arguments and not name.startswith("randperm")
    may_warn = name.startswith("random_") and arguments["self"].is_floating_point
    if not may_warn:
        check(name, arguments)
    return Plan(SAMPLERS[name], draws(name, arguments), has_out, may_warn)


def draws(name: str, arguments: dict[str, Any]) -> bool:
    """Whether the call takes a key. A dropout that leaves nothing to chance takes none."""
    is_training = arguments.get("train", arguments.get("training")) is not False
    return is_training and not (name.endswith("dropout") and arguments["p"] in (0, 1))


def check(name: str, arguments: dict[str, Any]) -> None:
    """Has PyTorch's own kernel judge the dtypes and the scalars, on tensors of one element."""
    if name.startswith("multinomial"):
        arguments = {**arguments, "num_samples": 1}
    # Only a narrow dtype can be too small for a permutation, and then that is short.
    if name.startswith("randperm") and arguments["out"] in (torch.int64, torch.int32):
        arguments = {**arguments, "n": min(arguments["n"], 1)}
    ones = partial(torch.ones, 0 if name.startswith("randperm") else 1, device="cpu")
    rehearse(
        name,
        {key: ones(dtype=x) if isinstance(x, torch.dtype) else x for key, x in arguments.items()},
    )


def on_cpu(tensor: Tensor) -> Tensor:
    """A copy that repeats its elements wherever `tensor` does."""
    distinct = tensor[tuple(slice(None if step else 1) for step in tensor.stride())]
    return distinct.to("cpu", copy=True).expand(tensor.shape)


def stand_in(tensor: Tensor) -> torch.dtype:
    """The dtype of a tensor on a GPU, unless it is a half, for which the CPU has fewer kernels."""
    return torch.float32 if tensor.dtype in (torch.float16, torch.bfloat16) else tensor.dtype


def rehearse(name: str, arguments: dict[str, Any]) -> None:
    """Runs PyTorch's own kernel for its errors and warnings, on a generator that is no user's."""
    if name.endswith("dropout"):
        # Those have no generator, or no kernel for the CPU.
        keep = arguments["p"] if name == "_fused_dropout" else 1 - arguments["p"]
        name, arguments = "bernoulli_.float", {"self": torch.empty(1, device="cpu"), "p": keep}
    _stock.call(name, "CPU", {**arguments, "generator": torch.Generator("cpu")})
