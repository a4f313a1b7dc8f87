"""Checks DTensors on meshes of 1, 2, 3 and 4 ranks over gloo. Its argument is a file to meet at."""

import sys
from datetime import timedelta
from typing import Any

import pytest
import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch.distributed import tensor as dt
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.distributed.tensor.placement_types import _StridedShard
from transformers import LlamaConfig, LlamaForCausalLM

import isorand.torch

WHOLE_IN_INFERENCE = [
    F.dropout,
    lambda x: F.dropout(x.clone(), inplace=True),
    lambda x: F.rrelu(-x, training=True),
]
OPERATORS = [
    lambda x: x.clone().normal_(1, 2),
    lambda x: x.clone().uniform_(),
    lambda x: x.clone().cauchy_(),
    lambda x: x.clone().random_(3, 99),
    lambda x: x.clone().bernoulli_(x),
    torch.randn_like,
    lambda x: torch.randint_like(x, 99),
    torch.bernoulli,
    torch.poisson,
    lambda x: torch.normal(x, first_row(x)),
    lambda x: torch.binomial(x * 0 + 9, x),
    torch._standard_gamma,
    torch._sample_dirichlet,
    lambda x: x.multinomial(2),
    lambda x: x.multinomial(4, True),
    *WHOLE_IN_INFERENCE,
    lambda x: torch.native_dropout(x, 0.5, True)[0],
    lambda x: isorand.torch.stochastic_round(x).float(),
    lambda x: isorand.torch.stochastic_round(x, torch.float8_e4m3fn).float(),
]


def first_row(x: torch.Tensor) -> torch.Tensor:
    # PyTorch 2.11 cannot itself slice a strided shard.
    if isinstance(x, DTensor) and isinstance(x.placements[0], _StridedShard):
        return DTensor.from_local(x.full_tensor()[:1], x.device_mesh)
    return x[:1]


def check_operators(mesh: DeviceMesh, placements: list[Any], shape: tuple[int, int]) -> None:
    whole = torch.linspace(0.1, 0.9, shape[0] * shape[1]).view(shape)
    sharded = dt.distribute_tensor(whole, mesh, placements, src_data_rank=None)
    for number, operator in enumerate(OPERATORS):
        torch.manual_seed(number)
        expected, state = operator(whole), torch.get_rng_state()
        torch.manual_seed(number)
        found = operator(sharded)
        assert torch.equal(torch.get_rng_state(), state)
        assert torch.equal(found.full_tensor(), expected), (number, placements, shape)
        torch.manual_seed(number)
        if operator in WHOLE_IN_INFERENCE:
            with torch.inference_mode():
                assert torch.equal(operator(sharded).full_tensor(), expected)


def check_own_shard(mesh: DeviceMesh, placements: list[Any]) -> None:
    torch.manual_seed(0)
    expected = dt.distribute_tensor(torch.randn(8, 3), mesh, placements, src_data_rank=None)
    torch.manual_seed(0)
    assert torch.equal(torch.randn_like(expected).to_local(), expected.to_local())


def weights(mesh: DeviceMesh | None) -> list[torch.Tensor]:
    """A model that is made on the meta device, sharded, and then filled."""
    config = LlamaConfig(
        vocab_size=37,
        hidden_size=20,
        intermediate_size=28,
        num_hidden_layers=2,
        num_attention_heads=2,
    )
    torch.manual_seed(0)
    with torch.device("meta"):
        model = LlamaForCausalLM(config)
    if mesh is not None:
        if mesh.ndim == 2:
            plan = {"*.mlp.up_proj": ColwiseParallel(), "*.mlp.down_proj": RowwiseParallel()}
            parallelize_module(model.model.layers, mesh["tp"], plan)
        fully_shard(model, mesh=mesh["dp"])
    model.to_empty(device="cpu")
    for module in model.modules():
        model._init_weights(module)
    return [
        each.full_tensor() if isinstance(each, DTensor) else each for each in model.parameters()
    ]


def are_equal(a: list[torch.Tensor], b: list[torch.Tensor]) -> bool:
    return all(torch.equal(x, y) for x, y in zip(a, b, strict=True))


def check_seeds(square: DeviceMesh) -> None:
    torch.manual_seed(0)
    expected = torch.randn(5, 7)
    torch.manual_seed(dist.get_rank())
    assert torch.equal(dt.randn(5, 7, device_mesh=square).to_local(), expected)

    masks = [torch.empty(64) for _ in range(4)]
    dist.all_gather(masks, F.dropout(torch.ones(64)))
    assert len({tuple(mask.tolist()) for mask in masks}) == 4


def check_compiled(square: DeviceMesh) -> None:
    # PyTorch's cache does not tell uneven shards apart, so one rank could load another's code.
    torch.compiler.config.force_disable_caches = True

    def noisy(x: torch.Tensor) -> torch.Tensor:
        return F.dropout(x * 2, 0.5) + torch.randn_like(x)

    whole, results = torch.ones(5, 7, requires_grad=True), []
    sharded = dt.distribute_tensor(whole.detach(), square, [Shard(0), Shard(1)]).requires_grad_()
    for call, x in ((noisy, whole), (torch.compile(noisy), sharded)):
        torch.manual_seed(0)
        found = call(x)
        results.append((found, *torch.autograd.grad(found.sum(), x)))
    assert are_equal([each.full_tensor() for each in results[1]], list(results[0]))


def main(rank: int, rendezvous: str) -> None:
    dist.init_process_group("gloo", f"file://{rendezvous}", timedelta(seconds=120), 4, rank)
    lines = [
        DeviceMesh("cpu", list(range(count)), mesh_dim_names=("dp",)) for count in (1, 2, 3, 4)
    ]
    square = DeviceMesh("cpu", [[0, 1], [2, 3]], mesh_dim_names=("dp", "tp"))
    meshes = [mesh for mesh in [*lines, square] if mesh.get_coordinate() is not None]
    for mesh in meshes:
        assert are_equal(weights(mesh), weights(None)) == (mesh.size() == 1)

    isorand.torch.enable()
    for mesh in meshes:
        assert are_equal(weights(mesh), weights(None))
    for mesh in meshes[-3:-1]:
        for placement in (Shard(0), Shard(1), Replicate()):
            check_operators(mesh, [placement], (5, 7))
    strided = _StridedShard(0, split_factor=2)
    for placements in ([Shard(0), Shard(1)], [Shard(0), Shard(0)], [strided, Shard(0)]):
        check_operators(square, placements, (8, 3))
    check_own_shard(square, [strided, Replicate()])
    # PyTorch 2.11 cannot itself gather or broadcast that layout.
    if not torch.__version__.startswith("2.11."):
        check_operators(square, [strided, Replicate()], (8, 3))
    check_operators(square, [strided, Shard(0)], (9, 3))
    check_seeds(square)
    partial = DTensor.from_local(torch.zeros(3), lines[3], [Partial()])
    assert torch.randn_like(partial).placements == (Replicate(),)
    with pytest.raises(RuntimeError, match="cannot fill"):
        partial.normal_()
    check_compiled(square)
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    torch.multiprocessing.start_processes(main, (sys.argv[1],), 4, start_method="fork")
