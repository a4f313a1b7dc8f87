"""Trains a small model whose weights are bfloat16, with no copy of them in float32.

usage: python examples/bf16/train.py

Most steps of gradient descent are less than half the gap between two bfloat16s. Rounding to the
nearest loses them, and the loss stalls. Stochastic rounding keeps each one on average. Last, one
rounded update of a sharded weight is made on 1 rank and on 2, and has the same bits.
"""

import hashlib
import tempfile
from collections.abc import Callable

import torch
import torch.distributed as dist
from torch import Tensor
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import Shard, distribute_tensor

import isorand.torch

RATE, STEPS = 0.003, 3000
ROUNDINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "float32": lambda x: x,
    "bfloat16, to the nearest": lambda x: x.to(torch.bfloat16),
    "bfloat16, stochastic": lambda x: isorand.torch.stochastic_round(x, torch.bfloat16),
}


def model(inputs: Tensor, weights: list[Tensor]) -> Tensor:
    return torch.tanh(inputs @ weights[0]) @ weights[1]


def train(rounded: Callable[[Tensor], Tensor]) -> float:
    """The last loss of a model that learns to imitate one whose weights are near its own."""
    torch.manual_seed(0)
    inputs, teacher = torch.randn(256, 16), [torch.randn(16, 32) / 4, torch.randn(32, 8)]
    targets = model(inputs, teacher)
    weights = [rounded(each + torch.randn_like(each) / 10) for each in teacher]
    for _ in range(STEPS):
        wide = [each.detach().float().requires_grad_() for each in weights]
        loss = (model(inputs, wide) - targets).square().mean()
        gradients = torch.autograd.grad(loss, wide)
        weights = [rounded(w.detach() - RATE * g) for w, g in zip(wide, gradients, strict=True)]
    return float(loss.detach())


def update(rank: int, ranks: int, folder: str) -> None:
    dist.init_process_group("gloo", f"file://{folder}/{ranks}", world_size=ranks, rank=rank)
    torch.manual_seed(0)
    mesh = init_device_mesh("cpu", (ranks,))
    weight, gradient = (distribute_tensor(torch.randn(37, 64), mesh, [Shard(0)]) for _ in range(2))
    step = weight.bfloat16().float() - RATE * gradient
    whole = isorand.torch.stochastic_round(step, torch.bfloat16).full_tensor()
    if rank == 0:
        digest = hashlib.sha256(whole.view(torch.int16).numpy().tobytes()).hexdigest()
        print(f"the update with {ranks} ranks: {digest}", flush=True)
    dist.destroy_process_group()


def main() -> None:
    for name, rounded in ROUNDINGS.items():
        print(f"the loss in {name}: {train(rounded):.4f}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for ranks in (1, 2):
            torch.multiprocessing.spawn(update, (ranks, folder), ranks)


if __name__ == "__main__":
    main()
