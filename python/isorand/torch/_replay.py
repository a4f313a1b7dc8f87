"""Has the state of the CPU's generator carry the current scope, so that a checkpoint replays that.

The state keeps its size, which compiled code relies on. Fields that PyTorch ignores hold a token
for the scope and the count of its draws, and the state's memory keeps that scope alive. So a scope
is freed once it has ended and its last state is gone.
"""

import weakref
from typing import Any

import numpy as np
import torch
from torch import Tensor

from isorand.torch._scopes import Scope, current

# These take the place of `normal_x` and `normal_rho`, which only a former layout of the state used.
TOKEN, PLACE = 5016 // 8, 5032 // 8
NO_AXIS = 255


class Marked(np.ndarray[Any, Any]):
    scope: Scope


_scopes: weakref.WeakValueDictionary[int, Scope] = weakref.WeakValueDictionary()


def marked(state: Tensor) -> Tensor:
    """`state`, with a token for the current scope if there is one."""
    if (scope := current.scope) is None:
        return state
    memory, axis = state.numpy().view(Marked), NO_AXIS if current.axis is None else current.axis
    memory.scope = _scopes[scope.token] = scope
    memory.view(np.int64)[[TOKEN, PLACE]] = scope.token, current.draws << 8 | axis
    return torch.from_numpy(memory)


def resume(state: Tensor, is_recomputing: bool) -> None:
    """Returns to the draw at which `state` was taken.

    Only a recomputation also returns to that draw's scope, since it alone is sure to leave again.
    """
    token, place = state.numpy().view(np.int64)[[TOKEN, PLACE]].tolist()
    scope, draws, own = _scopes.get(token), place >> 8, current.scope
    if not is_recomputing:
        if scope and own and (scope.seed, scope.names) == (own.seed, own.names):
            current.draws = draws
    elif token and scope is None:
        raise RuntimeError(
            "isorand cannot replay a scope that has ended from a copy of a generator's state; keep "
            "the tensor that torch.get_rng_state() gave"
        )
    else:
        current.move_to(scope, draws, None if not token or place & 255 == NO_AXIS else place & 255)
