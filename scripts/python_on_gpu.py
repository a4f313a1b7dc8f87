"""Fills real GPU arrays with the Python package, and compares each with the CPU's values.

usage: python scripts/python_on_gpu.py [--peer NAME], for a name in `PEERS`
"""

import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from peers import Unavailable, attempt, each_in_a_process, prepare_for_numba_cuda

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
        filters: dict[str, Any] = {"top_k": [0, 50] * 16, "top_p": 0.7, "min_p": 0.01}
        tokens = torch.from_dlpack(isorand.sample_logits(logits.cuda(), seeds, 7, **filters))
        yield "filtered tokens", tokens.cpu(), isorand.sample_logits(logits, seeds, 7, **filters)

        tags = torch.tensor(isorand.Rng(1).integers(2**40, size=10_000))
        kicks = isorand.Rng(42).normal(size=(2**40, 3), part=tags.cuda())
        yield "tags", kicks.numpy(), isorand.Rng(42).normal(size=(2**40, 3), part=tags)

        for dtype in (torch.bfloat16, torch.float16, torch.float8_e4m3fn, torch.float8_e5m2):
            on_card, on_cpu = (
                isorand.torch.stochastic_round(x, dtype, generator=torch.manual_seed(1))
                for x in (logits.cuda(), logits)
            )
            yield f"rounding to {dtype}", on_card.cpu().float(), on_cpu.float()

        # Every 200th of these makes its element degenerate.
        sizes = (np.arange(SHAPE[1]) % 200).astype("float32")
        for name, first in (("uniform", -sizes), ("gamma", sizes)):
            on_gpu = (torch.tensor(each, device="cuda") for each in (first, sizes))
            found = getattr(isorand.Rng(42), name)(*on_gpu, SHAPE, dtype="float32").numpy()
            expected = getattr(isorand.Rng(42), name)(first, sizes, SHAPE, dtype="float32")
            yield f"degenerate {name}", found.view("u4"), expected.view("u4")

    graph, total = torch.cuda.CUDAGraph(), torch.zeros(1, device="cuda")
    unexported = isorand.Rng(42).normal(size=SHAPE, device="cuda")
    with torch.cuda.graph(graph):
        total += 1
        del unexported
    graph.replay()
    yield "a capture during which an array is dropped", total.cpu(), [1]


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


def with_examples(device: str = "cuda") -> Checks:
    """`isorand.torch`: uneven microbatches on the card, beside the whole batch on the CPU."""
    import torch
    from torch.utils.checkpoint import checkpoint

    if device == "cuda" and not torch.cuda.is_available():
        raise Unavailable("PyTorch sees no GPU")
    isorand.torch.enable()
    lengths = torch.tensor([9, 4, 7, 2, 8, 5, 3])
    inputs = torch.arange(7 * 9 * 16.0, dtype=torch.float64).sin().view(7, 9, 16)

    def trained(device: str, microbatches: list[list[int]]) -> Any:
        torch.manual_seed(0)
        layer = torch.nn.TransformerEncoderLayer(16, 4, 32, 0.3, batch_first=True, device="meta")
        isorand.torch.initialize(layer.double().to_empty(device=device))
        optimiser = torch.optim.SGD(layer.parameters(), 0.01)
        for step in range(3):
            for places in microbatches:
                is_padding = (torch.arange(lengths[places].max()) >= lengths[places, None]).to(
                    device
                )
                x = inputs[places, : is_padding.shape[1]].to(device)
                with isorand.torch.examples(places, step=step):
                    y = checkpoint(layer, x, None, is_padding, use_reentrant=False)
                (y - x)[~is_padding].square().sum().backward()
            optimiser.step()
            optimiser.zero_grad()
        return torch.cat([each.detach().flatten().cpu() for each in layer.parameters()])

    gaps = trained(device, [[4], [0, 6, 2, 5], [3, 1]]) - trained("cpu", [list(range(7))])
    yield "weights after accumulation, within 1e-10", gaps.abs().max() < 1e-10, True


def with_seeds() -> Checks:
    """`isorand.torch`: which generator gives the keys on a card, and how much of its seed."""
    import torch
    from torch.utils.checkpoint import checkpoint

    if not torch.cuda.is_available():
        raise Unavailable("PyTorch sees no GPU")
    isorand.torch.enable()

    def noise(device: str, seed: int, apart: int | None = None) -> Any:
        torch.manual_seed(seed)
        if apart is not None:
            torch.cuda.manual_seed(apart)
        return torch.stack([torch.randn(1000, device=device) for _ in "ab"]).cpu()

    for seed in (1, 1 + 42 * 2**32, -1):
        yield f"seed {seed}", noise("cuda", seed), noise("cpu", seed)
        yield f"a GPU seeded apart with {seed}", noise("cuda", 1234, seed), noise("cpu", seed)
    yield "the high half of a seed", (noise("cuda", 1) == noise("cuda", 1 + 2**32)).any(), False

    # The gradient of ones is the forward pass's result only if its mask was replayed.
    for apart in (None, 5):
        noise("cuda", 0, apart)
        ones = torch.ones(1000, device="cuda", requires_grad=True)
        kept = checkpoint(torch.nn.functional.dropout, ones, use_reentrant=False)
        gradient = torch.autograd.grad(kept.sum(), ones)[0]
        yield f"a checkpoint, with the GPU's own seed {apart}", gradient.cpu(), kept.detach().cpu()

        try:
            with torch.cuda.graph(torch.cuda.CUDAGraph()):
                torch.randn(4, device="cuda")
            refusal = ""
        except RuntimeError as error:
            refusal = str(error)
        yield f"a captured draw ({refusal})", "isorand" in refusal, True


def with_dropout() -> Checks:
    """`isorand.torch`: the arithmetic of each dropout and of `normal`, beside the CPU's."""
    import torch

    if not torch.cuda.is_available():
        raise Unavailable("PyTorch sees no GPU")
    isorand.torch.enable()
    functional = torch.nn.functional
    routes: dict[str, Callable[[Any, float], Any]] = {
        "dropout": functional.dropout,
        "in place": lambda x, p: functional.dropout(x.clone(), p, inplace=True),
        "native": lambda x, p: torch.native_dropout(x, p, True)[0],
        "feature": functional.dropout1d,
        "alpha": lambda x, p: functional.alpha_dropout(x, p, True),
        "feature alpha": lambda x, p: functional.feature_alpha_dropout(x, p, True),
        "normal": lambda x, p: torch.normal(p, x.abs()),
    }

    def results(route: Callable[[Any, float], Any], dtype: Any, device: str) -> Any:
        torch.manual_seed(0)
        x = torch.randn(8, 16, 64, dtype=dtype, device=device, requires_grad=True)
        values = [route(x, p / 20) for p in range(1, 20)]
        gradients = [torch.autograd.grad(y, x, x)[0] for y in values]
        return torch.stack(values + gradients).detach().cpu().double()

    for name, route in routes.items():
        for dtype in (torch.float64, torch.float32, torch.float16, torch.bfloat16):
            yield f"{name}, {dtype}", results(route, dtype, "cuda"), results(route, dtype, "cpu")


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
    # The array that JAX was given is dropped, and its memory would be the next one's.
    taken = jax.numpy.asarray(isorand.Rng(42).normal(0, 0.02, SHAPE, dtype="f4", device="cuda"))
    isorand.Rng(1).normal(size=SHAPE, dtype="float32", device="cuda").numpy()
    yield "asarray", taken, normals("float32")
    rates = RATES.astype("float32")
    counts = isorand.Rng(42).poisson(jax.numpy.asarray(rates), SHAPE)
    yield "rates", counts.numpy(), isorand.Rng(42).poisson(rates, SHAPE)


def with_numba() -> Checks:
    prepare_for_numba_cuda()
    from numba import cuda

    if not cuda.is_available():
        raise Unavailable("Numba sees no GPU")

    def count(out: Any) -> None:
        for step in range(10**6):
            out[cuda.grid(1)] = out[cuda.grid(1)] * 0.5 + step

    stream = cuda.stream()
    for make in (cuda.managed_array, cuda.mapped_array):
        out = make(64, np.float64, stream=stream)
        # A fill that did not wait for this kernel would be written over.
        cuda.jit(count)[1, 64, stream](out)
        isorand.Rng(42).normal(out=out)
        stream.synchronize()
        yield make.__name__, out, isorand.Rng(42).normal(size=64)

    def kicks(key: Any, step: int, tags: Any, out: Any) -> None:
        i, key = cuda.grid(1), isorand.numba.derive(key, step)
        out[i, 0] = isorand.numba.gamma(key, tags[i], 1.5, 2.0)
        out[i, 1] = isorand.numba.poisson(key, tags[i], 70.0)
        out[i, 2] = isorand.numba.normal_f32x4(key, tags[i])[3]

    rng, tags = isorand.Rng(2**63 + 5), isorand.Rng(1).integers(2**40, size=4096)
    out = cuda.device_array((len(tags), 3))
    cuda.jit(kicks)[32, 128](rng.key, 12, cuda.to_device(tags), out)
    expected = [
        rng.derive(12).gamma(1.5, 2.0, 2**40, part=tags),
        rng.derive(12).poisson(70.0, 2**40, part=tags),
        rng.derive(12).normal(size=(2**40, 4), part=tags, dtype="float32")[:, 3],
    ]
    yield "draws inside a kernel", out.copy_to_host(), np.column_stack(expected)


def with_a_simulation() -> Checks:
    @isorand.simulation
    def claims(rng: isorand.Rng, rates: Any, totals: Any, sizes: Any) -> Any:
        count = rng.poisson(rates[isorand.index() % rates.size])
        total = isorand.repeat(count, 0.0, lambda _, total: total + rng.lognormal(0, 0.5) % 3)
        totals[isorand.index()] = total
        sizes.add(total)
        return isorand.Covariance.of(total, count)

    def outcome(device: str) -> list[Any]:
        totals, sizes = np.empty(100_000), isorand.Quantiles()
        joint = claims.partial(
            isorand.Rng(42), len(totals), RATES / 9, totals, sizes, device=device
        )
        return [totals, list(sizes.to_bytes()), list(joint.to_bytes())]

    yield from zip(("outputs", "quantiles", "sums"), outcome("cuda"), outcome("cpu"), strict=True)

    # This takes enough launches to wait and report between them.
    normal, seen = isorand.simulation(lambda rng: rng.normal(dtype="float32")), list[int]()
    found = normal.run(isorand.Rng(42), 10**9, device="cuda", progress=seen.append)
    expected = normal.run(isorand.Rng(42), 10**9)
    yield "a long run", [found.sum, seen[-1]], [expected.sum, 10**9]


PEERS: dict[str, Callable[[], Checks]] = {
    "torch": with_torch,
    "model": with_a_model,
    "examples": with_examples,
    "seeds": with_seeds,
    "dropout": with_dropout,
    "fused": with_fused_kernels,
    "cupy": with_cupy,
    "jax": with_jax,
    "numba": with_numba,
    "simulation": with_a_simulation,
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
