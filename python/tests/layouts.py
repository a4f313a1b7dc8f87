"""Trains unchanged models under each layout, on 3 ranks over gloo. Its argument is a folder.

Each run is compared with that of one process, both with scopes and examples and without them.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from datetime import timedelta
from functools import partial
from typing import Any

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
import torch.nn.functional as F
from diffusers import DDPMScheduler, UNet2DModel
from torch import Tensor, nn
from torch._dynamo.testing import CompileCounterWithBackend
from torch.distributed import tensor as dt
from torch.distributed.checkpoint.state_dict import get_state_dict, set_state_dict
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.pipelining import PipelineStage, Schedule1F1B
from torch.distributed.tensor import DTensor, Replicate, Shard
from torch.distributed.tensor.experimental import implicit_replication
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.utils.checkpoint import checkpoint
from transformers import BertConfig, BertForSequenceClassification, GPT2Config, GPT2Model

import isorand.torch
from isorand.torch import examples, initialize, scope

LENGTHS, STEPS = [9, 4, 7, 2, 8, 5, 3], 3
ALL = range(len(LENGTHS))
SIZES = {"vocab_size": 30, "hidden_size": 12, "num_hidden_layers": 2, "num_attention_heads": 6}
is_named = True


def within(block: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return block(*args, **kwargs) if is_named else nullcontext()


def weights(parameters: Iterable[Tensor]) -> Tensor:
    whole = (each.full_tensor() if isinstance(each, DTensor) else each for each in parameters)
    return torch.cat([each.detach().flatten() for each in whole])


def compare(found: Tensor, expected: Tensor, name: str) -> None:
    gap = (found - expected).abs().max()
    assert gap < 1e-12 if is_named else not gap < 1e-4, f"{name}, {is_named=}: {gap}"


def bert() -> Any:
    torch.manual_seed(0)
    drops = {"hidden_dropout_prob": 0.3, "attention_probs_dropout_prob": 0.3}
    config = BertConfig(**SIZES, **drops, intermediate_size=18, initializer_range=0.3)
    return BertForSequenceClassification(config).double().train()


def classify(model: Any, step: int, places: Sequence[int]) -> Tensor:
    """The sum of some examples' losses. They are padded to the longest among them."""
    lengths = torch.tensor(LENGTHS)[places]
    columns, rows = torch.arange(lengths.max()), torch.tensor(places)
    tokens = (rows[:, None] * 7 + columns * 3 + step) % 29 + 1
    logits = model(tokens, attention_mask=columns < lengths[:, None]).logits
    return F.cross_entropy(logits, rows % 2, reduction="sum")


def unet() -> Any:
    torch.manual_seed(0)
    blocks = {"down_block_types": ("AttnDownBlock2D",), "up_block_types": ("UpBlock2D",)}
    sizes = {"block_out_channels": (8,), "layers_per_block": 1, "norm_num_groups": 4}
    return UNet2DModel(4, 2, 2, dropout=0.3, **blocks, **sizes).double().train()


def denoise(model: Any, step: int, places: Sequence[int]) -> Tensor:
    images = torch.arange(32.0 * len(ALL), dtype=torch.float64).sin().view(-1, 2, 4, 4)[places]
    noise, times = torch.randn_like(images), torch.randint(1000, (len(images),))
    guess = model(DDPMScheduler().add_noise(images, noise, times), times).sample
    return (guess - noise).square().sum() / 320


def descent(model: nn.Module) -> torch.optim.Optimizer:
    return torch.optim.SGD(model.parameters(), 0.02, momentum=0.9, foreach=False)


def train(
    model: Any,
    microbatches: Sequence[Sequence[int]] = (ALL,),
    ranks: int = 1,
    loss: Any = classify,
    steps: range = range(STEPS),
    optimiser: Any = None,
) -> Tensor:
    """Data parallelism averages the gradients of its `ranks`."""
    optimiser = optimiser or descent(model)
    for step in steps:
        for places in microbatches:
            with within(examples, places, step=step):
                total = loss(model, step, list(places)) * ranks
            total.backward()
        optimiser.step()
        optimiser.zero_grad()
    return weights(model.parameters())


def sharded(model: Any, mesh: DeviceMesh) -> Any:
    for layer in model.bert.encoder.layer:
        fully_shard(layer, mesh=mesh)
    return fully_shard(model, mesh=mesh)


def share(mesh: DeviceMesh) -> dict[str, Any]:
    return {"microbatches": [ALL[dist.get_rank() :: mesh.size()]], "ranks": mesh.size()}


def split_heads(mesh: DeviceMesh) -> Tensor:
    """Attention's heads stay `DTensor`s, so that they know their places."""
    model, heads = bert(), partial(ColwiseParallel, use_local_output=False)
    plan = {f"attention.self.{name}": heads() for name in ("query", "key", "value")}
    plan |= {"attention.output.dense": RowwiseParallel(), "output.dense": RowwiseParallel()}
    for layer in model.bert.encoder.layer:
        parallelize_module(layer, mesh, plan | {"intermediate.dense": ColwiseParallel()})
    with implicit_replication():
        return train(model, [ALL[:3], ALL[3:]])


def check_layouts(meshes: list[DeviceMesh]) -> None:
    expected = train(bert())
    compare(train(bert(), [[4], [0, 6, 2, 5], [3, 1]]), expected, "accumulation")
    for is_reentrant in (False, True):
        model = bert()
        model.gradient_checkpointing_enable({"use_reentrant": is_reentrant})
        compare(train(model, [ALL[:2], ALL[2:]]), expected, "checkpointing")
    denoised = train(unet(), loss=denoise)
    compare(train(unet(), [[4], [0, 6, 2, 5], [3, 1]], loss=denoise), denoised, "diffusion")
    for mesh in meshes:
        parallel = partial(nn.parallel.DistributedDataParallel, process_group=mesh.get_group())
        compare(train(parallel(bert()), **share(mesh)), expected, "DDP")
        compare(train(parallel(unet()), loss=denoise, **share(mesh)), denoised, "DDP's diffusion")
        compare(train(sharded(bert(), mesh), **share(mesh)), expected, "FSDP2")
        compare(split_heads(mesh), expected, "tensor parallelism")


def check_resuming(two: DeviceMesh, three: DeviceMesh, folder: str) -> None:
    def start(mesh: DeviceMesh) -> Any:
        model = sharded(bert(), mesh)
        return model, descent(model), {"checkpoint_id": folder, "process_group": mesh.get_group()}

    if two.get_coordinate() is not None:
        model, optimiser, place = start(two)
        train(model, steps=range(2), optimiser=optimiser, **share(two))
        dcp.save(dict(zip("mo", get_state_dict(model, optimiser), strict=True)), **place)
    dist.barrier()
    model, optimiser, place = start(three)
    state = dict(zip("mo", get_state_dict(model, optimiser), strict=True))
    dcp.load(state, **place)
    set_state_dict(model, optimiser, model_state_dict=state["m"], optim_state_dict=state["o"])
    found = train(model, steps=range(2, STEPS), optimiser=optimiser, **share(three))
    compare(found, train(bert()), "resuming")


class Layers(nn.Module):
    """Some layers of a GPT-2 that was built on the meta device."""

    def __init__(self, numbers: Sequence[int]) -> None:
        super().__init__()
        torch.manual_seed(0)
        with torch.device("meta"):
            model = GPT2Model(GPT2Config(**SIZES, bos_token_id=0, eos_token_id=0)).double().train()
        self.numbers, self.step = numbers, 0
        self.own = nn.ModuleList(model.h[n] for n in numbers).to_empty(device="cpu")
        if is_named:
            initialize(model, model._init_weights)
        else:
            self.own.apply(model._init_weights)

    def forward(self, x: Tensor, places: Tensor) -> Tensor:
        with within(examples, places, step=self.step):
            for number, layer in zip(self.numbers, self.own, strict=True):
                with within(scope, "layer", number):
                    x = checkpoint(layer, x, use_reentrant=False)
        return x


def check_pipeline(two: DeviceMesh) -> None:
    rank, x = dist.get_rank(), torch.arange(6 * 5 * 12.0, dtype=torch.float64).sin().view(6, 5, 12)
    whole, stage, places = Layers([0, 1]), Layers([rank]), torch.arange(6)
    loss = partial(F.mse_loss, reduction="sum")
    own = PipelineStage(stage, rank, 2, torch.device("cpu"), group=two.get_group())
    schedule = Schedule1F1B(own, 3, loss, scale_grads=False)
    optimisers = [descent(whole), descent(stage)]
    for step in range(STEPS):
        whole.step = stage.step = step
        loss(whole(x, places), x.cos()).backward()
        schedule.step(*[x][rank:], places=places, target=x.cos() if rank else None)
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
    compare(weights(stage.parameters()), weights(whole.own[rank].parameters()), "a pipeline")


def check_dtensors(mesh: DeviceMesh) -> None:
    """A `DTensor` equals the whole batch, whether its ranks name all of it or their shares."""

    def layer(x: Tensor) -> Tensor:
        return F.dropout(x * 2 + torch.randn_like(x), 0.5) * 3

    def noisy(x: Tensor) -> Tensor:
        with scope("inner"):
            x = layer(x)
        return layer(x)

    counter = CompileCounterWithBackend("aot_eager")
    compiled, whole, counts = torch.compile(noisy, backend=counter), torch.ones(7 * 2, 6), []
    order = torch.tensor([5, 0, 9, 3, 1, 8, 2])
    for step in range(4):
        with examples(order, step=step):
            expected = noisy(whole)
        for placement in (Shard(0), Shard(1), Replicate()):
            x = dt.distribute_tensor(whole, mesh, [placement], src_data_rank=None)
            for places in (order, order.chunk(mesh.size())[dist.get_rank()]):
                for call in (noisy, compiled):
                    with examples(places, step=step):
                        assert torch.equal(call(x).full_tensor(), expected), (placement, places)
        counts.append(counter.frame_count)
    assert 0 < counts[0] == counts[-1], counts


def main(rank: int, folder: str) -> None:
    global is_named
    dist.init_process_group("gloo", f"file://{folder}/meeting", timedelta(seconds=120), 3, rank)
    two, three = (DeviceMesh("cpu", list(range(count))) for count in (2, 3))
    meshes = [mesh for mesh in (two, three) if mesh.get_coordinate() is not None]
    isorand.torch.enable()
    for is_named in (True, False):
        check_layouts(meshes)
        check_resuming(two, three, f"{folder}/{is_named}")
        if rank < 2:
            check_pipeline(two)
    for mesh in meshes:
        torch.compiler.reset()
        check_dtensors(mesh)
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    torch.multiprocessing.start_processes(main, (sys.argv[1],), 3, start_method="fork")
