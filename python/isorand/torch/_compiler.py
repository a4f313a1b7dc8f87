"""Has `torch.compile` draw as eager code does, or raise."""

import sys
from contextlib import ExitStack
from typing import Any

import torch
from torch._inductor import config
from torch._inductor.decomposition import decompositions

from isorand.torch._callers import is_called_from

# Inductor draws the seeds of its own generator with `randint` between these bounds.
SEED_BOUNDS = (-(2**63), 2**63 - 1)


def register(undo: ExitStack) -> None:
    undo.callback(setattr, config, "fallback_random", config.fallback_random)
    config.fallback_random = True
    # Even then, Inductor and `torch.export` would make a Bernoulli by comparing a uniform.
    bernoulli = torch.ops.aten.bernoulli
    for table in (decompositions, torch._decomp.decomposition_table):
        undo.callback(table.__setitem__, bernoulli.default, table[bernoulli.default])
        table[bernoulli.default] = lambda p, **options: bernoulli.Tensor(p, p, **options)
    # What was compiled before, in this process or on disk, has the other settings built in.
    caches = torch.compiler.config
    undo.callback(setattr, caches, "cache_key_tag", caches.cache_key_tag)
    caches.cache_key_tag += "isorand"
    torch.compiler.reset()
    undo.callback(torch.compiler.reset)


def refuse_other_draws(name: str, arguments: dict[str, Any], first: torch.Tensor) -> None:
    """Refuses a call from compiled code that might not draw as eager code does."""
    passes = sys.modules.get("torch._inductor.fx_passes.post_grad")
    may_reorder = passes is not None and not hasattr(passes, "_chain_random_ops_for_ordering")
    is_seed = name == "random_.from" and (arguments["from"], arguments["to"]) == SEED_BOUNDS
    if is_seed and is_called_from("torch._inductor"):
        why = "seeds a generator of its own; compile it with the option fallback_random"
    elif may_reorder and is_called_from("torch._inductor"):
        why = "may reorder its draws; use a newer PyTorch, or draw outside torch.compile"
    elif not first.is_cpu and is_called_from("torch._prims.rng_prims"):
        why = "would replay it from the GPU's generator; call checkpoint outside torch.compile"
    else:
        return
    raise RuntimeError(f"isorand refuses aten::{name} in this compiled code, which {why}")
