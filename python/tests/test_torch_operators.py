"""`isorand.torch`, an operator at a time."""

import pickle
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from calls import assert_same
from scipy import stats
from torch import distributions as D
from torch import tensor
from torch._inductor.fx_passes import post_grad
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode

import isorand
import isorand.torch
from isorand.torch import _kernels, _keys, _routes, _samplers, _scaling, _stock, _unfused
from isorand.torch._draw import Draw

pytestmark = pytest.mark.usefixtures("enabled")
aten = torch.ops.aten


@contextmanager
def stock() -> Iterator[None]:
    isorand.torch.disable()
    try:
        yield
    finally:
        isorand.torch.enable()


def twister(seed: int, call: int = 0) -> isorand.Rng:
    """The generator of a call, from NumPy's MT19937 and the manual's rule."""
    a, b, c, d = (
        np.random.RandomState(seed).randint(2**32, size=4 * call + 4, dtype="u4")[-4:].tolist()
    )
    return isorand.Rng(a << 32 | b, c << 32 | d)


def keys_taken(work: Callable[[], object]) -> int:
    torch.manual_seed(5)
    work()
    found = torch.randn(4, dtype=torch.float64).tolist()
    return next(n for n in range(50) if twister(5, n).normal(size=4).tolist() == found)


def test_each_operator_is_its_distribution_under_the_next_key() -> None:
    rates, f32 = tensor([0.0, 0.5, 3, 70]), {"dtype": "f4"}
    pairs = [
        (lambda: torch.randn(3, 4), lambda rng: rng.normal(size=(3, 4), **f32)),
        (lambda: torch.empty(4, 3).T.normal_(1, 2), lambda rng: rng.normal(1, 2, (3, 4), **f32)),
        (lambda: torch.rand(9).double(), lambda rng: rng.random(9, "f4").astype("f8")),
        (
            lambda: torch.empty(9).half().uniform_(-1, 1),
            lambda rng: rng.uniform(-1, 1, 9, dtype="f2"),
        ),
        (lambda: torch.randint(-5, 99, (9,)), lambda rng: rng.integers(-5, 99, 9)),
        (lambda: torch.randperm(9), lambda rng: rng.permutation(9)),
        (lambda: torch.empty(9).bernoulli_(0.3), lambda rng: rng.bernoulli(0.3, 9).astype("f4")),
        (lambda: F.dropout(torch.ones(99), 0.25) > 0, lambda rng: rng.bernoulli(0.75, 99)),
        (lambda: torch.empty(9).log_normal_(), lambda rng: rng.lognormal(1, 2, 9, **f32)),
        (lambda: torch.empty(9).cauchy_(), lambda rng: rng.cauchy(size=9, **f32)),
        (lambda: torch.empty(9).exponential_(4), lambda rng: rng.exponential(0.25, 9, **f32)),
        (lambda: torch.empty(9).long().geometric_(0.1), lambda rng: rng.geometric(0.1, 9)),
        (lambda: torch.poisson(rates), lambda rng: rng.poisson(rates).astype("f4")),
        (
            lambda: torch.binomial(rates[2:], rates[1]),
            lambda rng: rng.binomial([3, 70], 0.5).astype("f4"),
        ),
        (lambda: torch._standard_gamma(rates[1:]), lambda rng: rng.gamma(rates[1:], **f32)),
        (lambda: torch._sample_dirichlet(rates[1:]), lambda rng: rng.dirichlet(rates[1:], **f32)),
        (
            lambda: torch.normal(rates, rates),
            lambda rng: tensor(rng.normal(size=4, **f32)) * rates + rates,
        ),
        (lambda: rates.multinomial(9, True), lambda rng: rng.categorical(rates, 9)),
        (
            lambda: rates.multinomial(3),
            lambda rng: np.argsort(rng.exponential(size=4)[1:] / [0.5, 3, 70]) + 1,
        ),
        (
            lambda: F.rrelu(-torch.ones(9), 0.1, 0.4, True),
            lambda rng: -rng.uniform(0.1, 0.4, 9, **f32),
        ),
    ]
    torch.manual_seed(0)
    for call, (theirs, ours) in enumerate(pairs):
        assert_same(theirs(), ours(twister(0, call)))


def any_call(name: str, length: int) -> dict[str, Any]:
    """Arguments that suit the operator, with tensors of `length` rows."""
    scalars = {
        "p": 0.5,
        "from": 0,
        "low": 0,
        "to": 9,
        "high": 9,
        "n": length,
        "size": [length, 3],
        "num_samples": 2,
    }
    scalars |= {
        "mean": 0.0,
        "std": 1.0,
        "train": True,
        "training": True,
        "generator": None,
        "names": None,
    }
    arguments: dict[str, Any] = {}
    for each in _stock.operator(name)._schema.arguments:
        is_index = name.startswith(("multinomial", "randperm"))
        if each.is_out:
            dtype = torch.int64 if is_index else torch.float32
            masks = {"native_dropout.out": torch.bool, "_fused_dropout.out": torch.uint8}
            arguments[each.name] = torch.empty(
                0, dtype=masks[name] if each.name == "out1" else dtype
            )
        elif str(each.type) == "Tensor":
            arguments[each.name] = tensor(9) if each.name == "high" else torch.ones(length, 3)
        elif each.name in scalars:
            arguments[each.name] = scalars[each.name]
    return arguments


def has_inner_dropout(name: str) -> bool:
    return bool({"dropout_p", "dropout"} & set(_stock.defaults(name)))


SEEDED = _stock.seeded()
# This has a kernel only for nested tensors, and draws nothing.
PLAIN = [
    name
    for name in SEEDED
    if not has_inner_dropout(name) and name != "_nested_tensor_softmax_with_shape"
]


@pytest.mark.parametrize("name", [name for name in PLAIN if name not in _kernels.HARMLESS])
def test_every_seeded_operator_takes_one_key(name: str) -> None:
    for length in (7, 0):
        assert keys_taken(lambda: SEEDED[name](**any_call(name, length))) == 1  # noqa: B023


@pytest.mark.parametrize("name", [name for name in SEEDED if name not in _kernels.HARMLESS])
def test_no_device_keeps_a_kernel_of_pytorchs_that_draws(name: str) -> None:
    for line in torch._C._dispatch_dump(f"aten::{name}").splitlines():
        if line.partition(":")[0] in ("CPU", "CUDA", "MPS", "XPU"):
            assert "/aten/src/ATen/" not in line


@pytest.mark.parametrize(
    "name", [name for name in SEEDED if has_inner_dropout(name) and name not in _kernels.HARMLESS]
)
def test_dropout_inside_a_kernel_is_refused(name: str) -> None:
    names = _stock.defaults(name)
    arguments = {key: 0.5 if key in ("dropout", "dropout_p") else True for key in names}
    with pytest.raises(RuntimeError, match=f"aten::{name} .* set its dropout to 0"):
        _kernels.refuse(name, "CUDA", **arguments)


def test_a_fused_kernel_runs_only_without_dropout() -> None:
    q = torch.randn(1, 2, 5, 8)
    with pytest.raises(RuntimeError, match="isorand.*flash_attention_for_cpu"):
        aten._scaled_dot_product_flash_attention_for_cpu(q, q, q, 0.5)
    found = F.scaled_dot_product_attention(q, q, q)
    with stock():
        assert_same(found, F.scaled_dot_product_attention(q, q, q))


def test_what_leaves_nothing_to_chance_takes_no_key() -> None:
    x = torch.ones(5)
    for p, train in [(0.0, True), (1.0, True), (0.5, False)]:
        assert keys_taken(lambda: F.dropout(x, p, train)) == 0  # noqa: B023
        assert keys_taken(lambda: torch.native_dropout(x, p, train)) == 0  # noqa: B023
        assert_same(torch.native_dropout(x, p, train)[0], F.dropout(x, p, train))
    assert keys_taken(lambda: (torch.randn(5, device="meta"), F.rrelu(x))) == 0


N = 20_000
FITS: dict[str, tuple[Callable[[], Any], Any]] = {
    "randn": (lambda: torch.randn(N), stats.norm()),
    "complex": (lambda: torch.randn(N, dtype=torch.cfloat).imag, stats.norm(0, 0.5**0.5)),
    "overflowing": (lambda: torch.empty(N).half().normal_(0, 1e4), stats.norm(0, 1e4)),
    "normal": (lambda: torch.normal(torch.ones(N), torch.full((N,), 2.0)), stats.norm(1, 2)),
    "normal of means": (lambda: torch.normal(torch.ones(N), 2.0), stats.norm(1, 2)),
    "normal of deviations": (lambda: torch.normal(1.0, torch.full((N,), 2.0)), stats.norm(1, 2)),
    "uniform": (lambda: torch.empty(N).uniform_(-1, 3), stats.uniform(-1, 4)),
    "exponential": (lambda: torch.empty(N).half().exponential_(4), stats.expon(0, 0.25)),
    "cauchy": (lambda: torch.empty(N).cauchy_(1, 2), stats.cauchy(1, 2)),
    "log_normal": (lambda: torch.empty(N).log_normal_(0, 0.5), stats.lognorm(0.5)),
    "trunc_normal": (lambda: torch.nn.init.trunc_normal_(torch.empty(N)), stats.truncnorm(-2, 2)),
    "rrelu": (lambda: -F.rrelu(-torch.ones(N), 0.1, 0.4, True), stats.uniform(0.1, 0.3)),
    "Gamma": (lambda: D.Gamma(0.3, 2.0).sample((N,)), stats.gamma(0.3, 0, 0.5)),
    "Beta": (lambda: D.Beta(2.0, 5.0).sample((N,)), stats.beta(2, 5)),
    "Dirichlet": (lambda: D.Dirichlet(tensor([1.0, 2, 3])).sample((N,))[:, 1], stats.beta(2, 4)),
    "StudentT": (lambda: D.StudentT(4.0).sample((N,)), stats.t(4)),
    "Laplace": (lambda: D.Laplace(0.0, 1.0).sample((N,)), stats.laplace()),
    "geometric": (lambda: torch.empty(N).geometric_(0.3), stats.geom(0.3)),
    "randint": (lambda: torch.randint(-3, 8, (N,), dtype=torch.int8), stats.randint(-3, 8)),
    "random_": (lambda: torch.empty(N).bfloat16().random_(), stats.randint(0, 257)),
    "random_ of bools": (lambda: torch.empty(N).bool().random_(), stats.bernoulli(0.5)),
    "randperm": (lambda: tensor([torch.randperm(5)[3] for _ in range(2000)]), stats.randint(0, 5)),
    "bernoulli": (lambda: torch.bernoulli(torch.full((N,), 0.2)), stats.bernoulli(0.2)),
    "dropout": (lambda: F.dropout(torch.ones(N), 0.2) == 0, stats.bernoulli(0.2)),
    "dropout2d": (
        lambda: F.dropout2d(torch.ones(N // 2, 2, 3, 3), 0.2).sum((2, 3)).ravel() == 0,
        stats.bernoulli(0.2),
    ),
    "alpha_dropout": (lambda: F.alpha_dropout(torch.ones(N), 0.2, True) < 0, stats.bernoulli(0.2)),
    "Poisson": (lambda: D.Poisson(70.0).sample((N,)), stats.poisson(70)),
    "Binomial": (lambda: D.Binomial(40, 0.3).sample((N,)), stats.binom(40, 0.3)),
    "NegativeBinomial": (lambda: D.NegativeBinomial(3, 0.4).sample((N,)), stats.nbinom(3, 0.6)),
    "Categorical": (lambda: D.Categorical(tensor([1.0, 2, 1])).sample((N,)), stats.binom(2, 0.5)),
    "multinomial": (
        lambda: tensor([1.0, 2, 1]).expand(N, 3).multinomial(1)[:, 0],
        stats.binom(2, 0.5),
    ),
    "second choice": (
        lambda: tensor([1.0, 2, 1]).expand(N, 3).multinomial(2)[:, 1],
        stats.randint(0, 3),
    ),
}


@pytest.mark.parametrize("name", FITS)
def test_fit(name: str) -> None:
    draw, law = FITS[name]
    values = draw().double().numpy()
    if hasattr(law, "pmf"):
        # Spreading each count over its own step of the CDF makes it uniform.
        values = law.cdf(values) - law.pmf(values) * np.random.default_rng(0).random(len(values))
        law = stats.uniform()
    assert stats.kstest(values, law.cdf).pvalue > 1e-4


DTYPES = [
    torch.bool,
    torch.uint8,
    torch.int32,
    torch.int64,
    torch.uint64,
    torch.float16,
    torch.bfloat16,
    torch.float64,
    torch.cfloat,
]
CASES: list[Callable[[Any], Any]] = [
    lambda x: x.normal_(),
    lambda x: x.normal_(0, -1),
    lambda x: x.normal_(3, 0).tolist(),
    lambda x: x.normal_(float("inf"), 1).real.tolist(),
    lambda x: x.uniform_(),
    lambda x: x.uniform_(2, 1),
    lambda x: x.uniform_(1, 1).tolist(),
    lambda x: x.uniform_(1.001, 1.002),
    lambda x: x.uniform_(0, 1e6),
    lambda x: x[:1].expand(4, 3).uniform_(),
    lambda x: x.exponential_(0),
    lambda x: x.exponential_(1e-38),
    lambda x: F.rrelu(x.T, training=True),
    lambda x: x.exponential_(float("inf")).tolist(),
    lambda x: x.cauchy_(0, 1e30),
    lambda x: x.log_normal_(0, 0),
    lambda x: x.log_normal_(0, 30),
    lambda x: x.geometric_(0.5),
    lambda x: x.geometric_(1),
    lambda x: x.random_(),
    lambda x: x.random_(300),
    lambda x: x.random_(5, 5),
    lambda x: x.random_(1, 2).tolist(),
    lambda x: x.random_(-(2**63), None),
    lambda x: x.bernoulli_(1.5),
    lambda x: x.bernoulli_(1).tolist(),
    lambda x: x.bernoulli_(tensor([0, 1.0, 0])).tolist(),
    lambda x: x.bernoulli_(tensor([0, 2.0, 0])),
    lambda x: x.bernoulli_(tensor([0.5, 0.5])),
    lambda x: torch.bernoulli(x, out=torch.empty(0)).tolist(),
    lambda x: torch.normal(x, 1.0),
    lambda x: torch.normal(x.real.double(), -torch.ones(3)),
    lambda x: torch.normal(x[:, :1], torch.zeros(3)).tolist(),
    lambda x: torch.normal(x.real.double(), torch.ones(2)),
    lambda x: torch.normal(x, 1.0, out=x.new_empty(2, 3)),
    lambda x: torch.poisson(x),
    lambda x: torch.poisson(x - 2),
    lambda x: torch.binomial(x * 5, x).tolist(),
    lambda x: torch._standard_gamma(x),
    lambda x: torch._standard_gamma(x * 0).tolist(),
    lambda x: torch._sample_dirichlet(x),
    lambda x: torch._sample_dirichlet(x[:, :1]).tolist(),
    lambda x: x.multinomial(2),
    lambda x: x[0].multinomial(9, True),
    lambda x: x.multinomial(4),
    lambda x: x.multinomial(0),
    lambda x: x.real.double()[None].multinomial(1),
    lambda x: (x * 0).multinomial(1),
    lambda x: (x - 2).multinomial(2, True),
    lambda x: torch.randperm(3, dtype=x.dtype),
    lambda x: torch.randperm(3000, dtype=x.dtype),
    lambda x: torch.randperm(-1),
    lambda x: F.dropout(x, 0.5),
    lambda x: F.rrelu(x, training=True).tolist(),
    lambda x: F.rrelu(x, 0.5, 0.1, True),
]


@pytest.mark.parametrize("number", range(len(CASES)))
def test_dtypes_errors_and_warnings_are_pytorchs(number: int) -> None:
    def outcome(dtype: torch.dtype) -> Any:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                result = CASES[number](torch.ones(2, 3, dtype=dtype))
            except (RuntimeError, ValueError) as error:
                return type(error), str(error)
        kinds = {each.category for each in caught}
        return kinds, (result.shape, result.dtype, result.stride()) if torch.is_tensor(
            result
        ) else result

    found = [outcome(dtype) for dtype in DTYPES]
    with stock():
        expected = [outcome(dtype) for dtype in DTYPES]
    for dtype, ours, theirs in zip(DTYPES, found, expected, strict=True):
        assert ours == theirs, f"{dtype}: {ours} is not {theirs}"


@pytest.mark.filterwarnings("ignore:.*out of bounds")
def test_rounding_keeps_integers_in_their_range() -> None:
    values = torch.empty(9999, dtype=torch.bfloat16).random_(-1001, 1000)
    assert (values.min(), values.max()) == (-1000, 996)


def test_values_follow_the_index_in_any_memory_format() -> None:
    x = torch.rand(2, 3, 4, 5)
    for draw in (
        torch.randn_like,
        torch.bernoulli,
        torch.poisson,
        F.dropout,
        F.dropout2d,
        lambda x: torch.native_dropout(x, 0.5, True)[1],
    ):
        found = []
        for layout in (torch.contiguous_format, torch.channels_last):
            torch.manual_seed(0)
            found.append(draw(x.contiguous(memory_format=layout)))
        assert_same(*found)


def test_the_operators_of_cuda_give_the_cpus_masks_and_gradients() -> None:
    x, found = torch.rand(50, 7, requires_grad=True), []
    for route in (
        lambda: F.dropout(x, 0.25),
        lambda: torch.native_dropout(x, 0.25, True)[0],
        lambda: F.dropout(x * 1, 0.25, inplace=True),
    ):
        torch.manual_seed(0)
        y = route()
        found.append((y.detach(), torch.autograd.grad(y.sum(), x)[0]))
    for y, gradient in found:
        assert_same(y == 0, found[0][0] == 0)
        torch.testing.assert_close((y, gradient), (found[0][0], (y != 0) / 0.75))
    # The gradient of this one has no kernel for the CPU.
    torch.manual_seed(0)
    assert_same(torch._fused_dropout(x, 0.75)[1], (found[0][0] != 0).byte())


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32, torch.float64])
def test_a_dropout_has_one_result_on_every_route(dtype: torch.dtype) -> None:
    x, upstream = torch.randn(999, dtype=dtype, requires_grad=True), torch.randn(999, dtype=dtype)
    routes = [
        F.dropout,
        lambda x, p: torch.native_dropout(x, p, True)[0],
        lambda x, p: F.dropout(x * 1, p, inplace=True),
    ]
    compiled = [torch.compile(lambda x, p: F.dropout(x, p), backend="aot_eager")]
    if hasattr(post_grad, "_chain_random_ops_for_ordering") and dtype == torch.bfloat16:
        compiled.append(torch.compile(lambda x, p: F.dropout(x, p)))
    for p in [0.1, *np.linspace(0.01, 0.99, 40).tolist()]:
        found = []
        for route in routes + (compiled if p == 0.1 else []):
            torch.manual_seed(0)
            y = route(x, p)
            found.append(torch.stack([y.detach(), *torch.autograd.grad(y, x, upstream)]).double())
            assert_same(found[-1], found[0])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32, torch.float64])
@pytest.mark.parametrize("name", _routes.DROPOUTS)
def test_the_dropouts_of_a_gpu_have_the_cpus_arithmetic(name: str, dtype: torch.dtype) -> None:
    x, upstream = torch.randn(2, 5, 7, 3, dtype=dtype).unbind()
    x.requires_grad_()
    for p in [0.99999, *np.linspace(0.01, 0.99, 40).tolist()]:
        torch.manual_seed(0)
        theirs = getattr(torch, name)(x * 1, p, True)
        torch.manual_seed(0)
        ours = _scaling.composed(name, x * 1, p)
        both = [(y.detach(), *torch.autograd.grad(y, x, upstream)) for y in (ours, theirs)]
        assert_same(*(torch.stack(each).double() for each in both))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
def test_a_scalar_mean_is_rounded_as_the_cpu_does(dtype: torch.dtype) -> None:
    for x in (0.3, -1e-7, 1 + 2**-8, 1 + 3 * 2**-8, 65520.0, 3.4e38, 1e39, -np.inf):
        assert _scaling.rounded(x, dtype) == tensor(x, dtype=torch.float64).float().to(dtype).item()

    class AsOnGpu(TorchFunctionMode):
        """Adds a scalar in float32, as CUDA's kernel does."""

        def __torch_function__(self, function: Any, _: Any, args: Any, kwargs: Any = None) -> Any:
            if function is torch.Tensor.add_:
                return args[0].copy_(args[0].float() + args[1])
            return function(*args, **kwargs or {})

    draw, std = Draw(_keys.take(None)), torch.ones(999, dtype=dtype)
    expected = _samplers.normal(draw, 0.3, std)
    with AsOnGpu():
        assert torch.equal(_samplers.normal(draw, 0.3, std), expected)


@pytest.mark.parametrize("bad", [np.inf, -np.inf, np.nan])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_parameter_that_is_not_finite_gives_pytorchs_value(bad: float, dtype: Any) -> None:
    def beta(alpha: Any) -> Any:
        return D.Beta(alpha, torch.full_like(alpha, 2), validate_args=False).rsample()

    def outcomes() -> Any:
        out, shapes = torch.empty(3, dtype=dtype), tensor([bad, 1, 2], dtype=dtype)
        found = [out.cauchy_(bad, 0.5)[0].item(), out.log_normal_(bad, 1)[0].item()]
        found += [out.cauchy_(0, np.inf)[0].abs().item()]
        found += [draw(shapes)[0].item() for draw in (beta, torch._standard_gamma)]
        return found + torch._sample_dirichlet(shapes[:1].repeat(2)).tolist()

    ours = outcomes()
    with stock():
        np.testing.assert_allclose(ours, outcomes(), atol=1e-37)
    samplers = [beta, torch._standard_gamma, lambda n: torch.binomial(n, torch.full_like(n, 0.5))]
    for draw in samplers + [torch.poisson] * (bad > 0):
        found = []
        for first in (bad, 3.0):
            torch.manual_seed(0)
            found.append(draw(tensor([first, 1, 20], dtype=dtype))[1:])
        assert_same(*found)


def test_the_routes_of_a_gpu_give_the_cpus_values() -> None:
    q, lstm = torch.randn(2, 3, 5, 8), torch.nn.LSTM(8, 4, 3, dropout=0.5, batch_first=True)
    torch.manual_seed(0)
    attention, recurrence = F.scaled_dot_product_attention(q, q, q, dropout_p=0.5), lstm(q[0])[0]
    torch.manual_seed(0)
    weights = F.dropout((q @ q.mT / 8**0.5).softmax(-1), 0.5)
    torch.testing.assert_close(attention, weights @ q)

    # A GPU's switches, and the meta device, which takes that route.
    with _unfused.without_cudnn(), sdpa_kernel(SDPBackend.MATH):
        torch.manual_seed(0)
        assert_same(F.scaled_dot_product_attention(q, q, q, dropout_p=0.5), attention)
        torch.testing.assert_close(lstm(q[0])[0], recurrence)
    assert lstm.to("meta")(q[0].to("meta"))[0].shape == recurrence.shape
    assert torch.backends.cudnn.enabled and torch.backends.cuda.flash_sdp_enabled()


@pytest.mark.parametrize(
    "sample",
    [
        lambda x: D.Normal(x, x).rsample(),
        lambda x: F.dropout(x),
        lambda x: F.rrelu(x - 2.5, training=True),
        lambda x: F.gumbel_softmax(x),
    ],
)
def test_gradients_are_those_of_the_draw(sample: Any) -> None:
    def seeded(x: torch.Tensor) -> Any:
        torch.manual_seed(0)
        return sample(x)

    assert torch.autograd.gradcheck(
        seeded, torch.arange(1.0, 7, dtype=torch.float64, requires_grad=True)
    )


def test_implicit_gradients_have_the_means_derivative() -> None:
    shape = tensor(2.0, requires_grad=True)
    [gamma] = torch.autograd.grad(D.Gamma(shape, 1.0).rsample((N,)).mean(), shape)
    [beta] = torch.autograd.grad(D.Beta(shape, 3.0).rsample((N,)).mean(), shape)
    assert (gamma, beta) == (pytest.approx(1, abs=0.02), pytest.approx(3 / 25, abs=0.002))


def test_a_generator_supplies_the_key_and_a_cuda_one_counts_calls() -> None:
    generator = torch.Generator().manual_seed(9)
    assert keys_taken(lambda: torch.randn(3, generator=generator)) == 0
    assert_same(torch.rand(3, generator=generator), twister(9, 1).random(3, "f4"))

    # A real one cannot be made without a GPU.
    offsets = [0]
    cuda = SimpleNamespace(
        device=torch.device("cuda"),
        initial_seed=lambda: 2**40 + 9,
        get_offset=lambda: offsets[-1],
        set_offset=offsets.append,
    )
    generator.manual_seed(2**40 + 9)
    assert all(_keys.take(cuda).save() == _keys.take(generator).save() for _ in range(600))
    assert offsets[-1] == 4 * 600
    offsets.append(4 * 10**5)
    assert _keys.take(cuda).seed == twister(9, 10**5).derive(2**8).seed


def test_every_thread_is_served_until_it_is_disabled() -> None:
    found: list[Any] = []
    thread = threading.Thread(target=lambda: found.append(torch.randn(3)))
    thread.start()
    thread.join()
    assert_same(found[0], twister(0).normal(size=3, dtype="f4"))

    def kernels() -> list[str]:
        return [torch._C._dispatch_dump_table(f"aten::{name}") for name in SEEDED]

    isorand.torch.enable()
    assert any("isorand" in table for table in kernels())
    with stock():
        assert not any("isorand" in table for table in kernels())
        torch.manual_seed(42)
        np.testing.assert_allclose(
            torch.randn(99), isorand.like.torch_cpu.Generator.manual_seed(42).randn(99), atol=1e-5
        )
        assert not torch._inductor.config.fallback_random


def noisy(x: torch.Tensor) -> torch.Tensor:
    torch.rand(3)
    y = (
        F.dropout(x, 0.5)
        + torch.randn_like(x)
        + torch.rand(8)
        + torch.randint(9, (8,))
        + torch.randperm(8)
    )
    y = (
        y
        + torch.empty(8).uniform_()
        + torch.empty(8).exponential_()
        + torch.empty(8).bernoulli_(0.5)
    )
    return (
        y
        + torch.normal(x, 2.0)
        + torch.bernoulli(x / 2)
        + torch.empty(8).normal_()
        + F.dropout1d(x[:, None])[:, 0]
    )


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_compiled_code_has_eagers_draws(backend: str) -> None:
    x, found = torch.ones(8, requires_grad=True), []
    if backend == "inductor" and not hasattr(post_grad, "_chain_random_ops_for_ordering"):
        with pytest.raises(RuntimeError, match="may reorder"):
            torch.compile(noisy)(x)
        return
    for function in (noisy, torch.compile(noisy, backend=backend)):
        torch.manual_seed(0)
        y = function(x)
        found.append((y, torch.autograd.grad(y.sum(), x), torch.rand(1)))
    torch.testing.assert_close(*found)


def test_an_exported_program_has_eagers_draws() -> None:
    class Noisy(torch.nn.Module):
        def forward(self, x: torch.Tensor) -> torch.Tensor:
            return torch.bernoulli(x / 2) + torch._sample_dirichlet(x)

    x, found = torch.ones(50), []
    for module in (Noisy(), torch.export.export(Noisy(), (x,)).run_decompositions().module()):
        torch.manual_seed(0)
        found.append(module(x))
    assert_same(*found)


def test_compiled_code_with_its_own_generator_is_refused() -> None:
    with pytest.raises(RuntimeError, match="fallback_random"):
        torch.compile(lambda x: x + torch.rand(8), options={"fallback_random": False})(
            torch.ones(8)
        )


def test_a_scale_that_overflows_leaves_what_is_dropped_at_zero() -> None:
    x, results = torch.ones(300_000, dtype=torch.float16), []
    for route in (F.dropout, lambda x, p: torch.native_dropout(x, p, True)[0]):
        torch.manual_seed(0)
        results.append(route(x, 0.99999))
    assert torch.equal(*results) and results[0].isinf().any()


def test_the_functions_of_the_state_can_be_pickled() -> None:
    for function in (torch.get_rng_state, torch.set_rng_state):
        assert pickle.loads(pickle.dumps(function)) is function
