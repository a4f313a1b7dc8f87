"""Fills real GPU arrays with the Python package, and compares each with the CPU's values.

usage: python scripts/python_on_gpu.py [--peer torch|model|fused|cupy|jax]
"""

import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from peers import Unavailable, attempt, each_in_a_process

import isorand

SHAPE = (1500, 1001)
RATES = np.linspace(0, 200, SHAPE[1])
Checks = Iterator[tuple[str, Any, Any]]


def normals(dtype: str) -> Any:
    return isorand.Rng(42).normal(0, 0.02, SHAPE, dtype=dtype)


def with_torch() -> Checks:
    import torch

    if not torch.cuda.is_available():
        raise Unavailable("PyTorch sees no GPU")
    with torch.cuda.stream(torch.cuda.Stream()):
        for dtype in (torch.float32, torch.float64, torch.float16, torch.bfloat16):
            for layout in ("dense", "transposed"):
                out = torch.empty(SHAPE[::-1], dtype=dtype, device="cuda").T
                out = out.contiguous() if layout == "dense" else out
                # A fill on any other stream would be over before these zeros are written.
                torch.cuda._sleep(10**8)
                out.zero_()
                isorand.Rng(42).normal(0, 0.02, out=out)
                expected = isorand.Rng(42).normal(0, 0.02, out=torch.empty(SHAPE, dtype=dtype))
                yield f"{layout} {dtype}", out.clone().cpu().double(), expected.double()

        counts = isorand.Rng(42).poisson(torch.tensor(RATES, device="cuda"), SHAPE)
        yield "rates", torch.from_dlpack(counts).cpu(), isorand.Rng(42).poisson(RATES, SHAPE)

        logits, seeds = torch.tensor(normals("float32")[:32] * 100), list(range(32))
        tokens = torch.from_dlpack(isorand.sample_logits(logits.cuda(), seeds, 7))
        yield "tokens", tokens.cpu(), isorand.sample_logits(logits, seeds, 7)


def with_a_model() -> Checks:
    """`isorand.torch`: weights, masks and noise on the card, beside the CPU's."""
    import torch

    if not torch.cuda.is_available():
        raise Unavailable("PyTorch sees no GPU")
    functional = torch.nn.functional

    def draws(device: str) -> dict[str, Any]:
        torch.manual_seed(0)
        ones, own = torch.ones(SHAPE, device=device), torch.Generator(device).manual_seed(1)
        # With equal scores and these values, the result of attention is its mask.
        query = torch.zeros(2, 4, 64, 64, device=device, dtype=torch.bfloat16)
        values = torch.eye(64, device=device, dtype=torch.bfloat16).expand_as(query).contiguous()
        lstm = torch.nn.LSTM(8, 8, 2, dropout=0.5, device=device)
        return {
            "weights": torch.nn.Linear(*SHAPE, device=device).weight,
            "embedding": torch.nn.Embedding(*SHAPE, device=device, dtype=torch.bfloat16).weight,
            "dropout": functional.dropout(ones, 0.1) == 0,
            "dropout in place": functional.dropout(ones.clone(), 0.1, inplace=True) == 0,
            "attention": functional.scaled_dot_product_attention(query, query, values, None, 0.3)
            == 0,
            # The second layer's input weights have a gradient only where the mask kept that input.
            "recurrence": torch.autograd.grad(lstm(ones[:1, :8])[0].sum(), lstm.weight_ih_l1)[0]
            == 0,
            "noise": torch.stack([torch.randn(SHAPE, generator=own, device=device) for _ in "ab"]),
            "permutation": torch.randperm(10**5, device=device),
            "tokens": torch.multinomial(torch.rand(SHAPE, device=device), 3),
            "counts": torch.poisson(ones * 70),
            "gammas": torch._standard_gamma(ones / 2),
            "state": torch.get_rng_state(),
        }

    isorand.torch.enable()
    expected = draws("cpu")
    with torch.cuda.stream(torch.cuda.Stream()):
        for name, found in draws("cuda").items():
            yield name, found.detach().cpu().double(), expected[name].detach().double()


def with_fused_kernels() -> Checks:
    """Without dropout, attention and cuDNN's RNNs give what they do in stock PyTorch."""
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel

    if not torch.cuda.is_available():
        raise Unavailable("PyTorch sees no GPU")
    x = torch.randn(2, 4, 64, 64, device="cuda", dtype=torch.float16, requires_grad=True)
    cells = [kind(64, 64, 2).cuda().half() for kind in (torch.nn.LSTM, torch.nn.GRU, torch.nn.RNN)]
    backends = (
        SDPBackend.FLASH_ATTENTION,
        SDPBackend.EFFICIENT_ATTENTION,
        SDPBackend.CUDNN_ATTENTION,
    )

    def results() -> dict[str, Any]:
        outputs = {type(cell).__name__: cell(x[0])[0] for cell in cells}
        for backend in backends:
            with sdpa_kernel(backend):
                outputs[backend.name] = torch.nn.functional.scaled_dot_product_attention(x, x, x)
        gradients = {
            f"{name}, backward": torch.autograd.grad(y.square().sum(), x)[0]
            for name, y in outputs.items()
        }
        return outputs | gradients

    expected = results()
    isorand.torch.enable()
    for name, found in results().items():
        yield name, found.detach().cpu(), expected[name].detach().cpu()


def with_cupy() -> Checks:
    import cupy

    with cupy.cuda.Stream(non_blocking=True):
        out = cupy.ones(SHAPE, "float32")
        for _ in range(200):
            cupy.sin(out, out=out)
        isorand.Rng(42).normal(0, 0.02, out=out[::-1])
        yield "reversed", out.copy().get()[::-1], normals("float32")
        ours = isorand.Rng(42).normal(0, 0.02, SHAPE, device="cuda:0")
        yield "from_dlpack", cupy.from_dlpack(ours).get(), normals("float64")
        yield "asarray", cupy.asarray(ours).get(), normals("float64")


def with_jax() -> Checks:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    if jax.default_backend() != "gpu":
        raise Unavailable("JAX sees no GPU")
    ours = isorand.Rng(42).normal(0, 0.02, SHAPE, dtype="float32", device="cuda:0")
    yield "from_dlpack", jax.numpy.from_dlpack(ours), normals("float32")
    rates = RATES.astype("float32")
    counts = isorand.Rng(42).poisson(jax.numpy.asarray(rates), SHAPE)
    yield "rates", counts.numpy(), isorand.Rng(42).poisson(rates, SHAPE)


PEERS: dict[str, Callable[[], Checks]] = {
    "torch": with_torch,
    "model": with_a_model,
    "fused": with_fused_kernels,
    "cupy": with_cupy,
    "jax": with_jax,
}


def passes(peer: str) -> bool:
    results = []
    for name, found, expected in PEERS[peer]():
        results.append(np.array_equal(np.asarray(found), np.asarray(expected)))
        print(f"{peer}, {name}: {'equal' if results[-1] else 'DIFFERENT'}")
    return all(results)


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            sys.exit(each_in_a_process(PEERS, sys.argv))
        case ["--peer", peer] if peer in PEERS:
            sys.exit(attempt(peer, lambda: passes(peer)))
        case _:
            sys.exit(__doc__)
