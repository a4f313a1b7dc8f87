"""One call of each distribution and of each framework function, with the command line's for it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from isorand import like

# The method, its arguments, and the command.
CALLS: list[tuple[str, tuple[Any, ...], str]] = [
    ("bits", (), "bits"),
    ("integers", (-5, 1000), "integers --low -5 --high 1000"),
    ("random", (), "uniform"),
    ("uniform", (-1, 3), "uniform --low -1 --high 3"),
    ("normal", (1, 0.02), "normal --mean 1 --std 0.02"),
    ("standard_normal", (), "normal"),
    ("truncated_normal", (0, 1, -2, 2), "truncated-normal --low -2 --high 2"),
    ("lognormal", (1, 0.5), "log-normal --mean 1 --std 0.5"),
    ("exponential", (3,), "exponential --scale 3"),
    ("standard_exponential", (), "exponential"),
    ("gumbel", (1, 2), "gumbel --location 1 --scale 2"),
    ("gamma", (2.5, 3), "gamma --shape 2.5 --scale 3"),
    ("standard_gamma", (0.5,), "gamma --shape 0.5"),
    ("beta", (2, 5), "beta --alpha 2 --beta 5"),
    ("chisquare", (3,), "chi-square --df 3"),
    ("standard_t", (4,), "student-t --df 4"),
    ("cauchy", (1, 2), "cauchy --location 1 --scale 2"),
    ("standard_cauchy", (), "cauchy"),
    ("laplace", (1, 2), "laplace --location 1 --scale 2"),
    ("logistic", (1, 2), "logistic --location 1 --scale 2"),
    ("weibull", (1.5,), "weibull --shape 1.5"),
    ("pareto", (3,), "pareto --shape 3"),
    ("triangular", (0, 1, 4), "triangular --left 0 --mode 1 --right 4"),
    ("rayleigh", (2,), "rayleigh --scale 2"),
    ("power", (5,), "power --shape 5"),
    ("wald", (3, 2), "wald --mean 3 --scale 2"),
    ("vonmises", (1, 4), "von-mises --mean 1 --concentration 4"),
    ("f", (5, 20), "fisher-f --dfnum 5 --dfden 20"),
    ("noncentral_chisquare", (3, 20), "noncentral-chi-square --df 3 --noncentrality 20"),
    ("noncentral_f", (3, 20, 4), "noncentral-f --dfnum 3 --dfden 20 --noncentrality 4"),
    ("bernoulli", (0.3,), "bernoulli --p 0.3"),
    ("bernoulli_mask", (0.3,), "bernoulli-mask --p 0.3"),
    ("poisson", (70,), "poisson --rate 70"),
    ("binomial", (100, 0.3), "binomial --trials 100 --p 0.3"),
    ("geometric", (0.1,), "geometric --p 0.1"),
    ("negative_binomial", (3, 0.2), "negative-binomial --successes 3 --p 0.2"),
    ("hypergeometric", (30, 70, 20), "hypergeometric --good 30 --bad 70 --sample 20"),
    ("zipf", (3,), "zipf --exponent 3"),
    ("logseries", (0.6,), "log-series --p 0.6"),
    ("categorical", ([1, 2, 5],), "categorical --weights 1,2,5"),
    ("dirichlet", ([1, 2, 5],), "dirichlet --alpha 1,2,5"),
    ("multinomial", (9, [0.1, 0.2, 0.7]), "multinomial --trials 9 --weights 0.1,0.2,0.7"),
    (
        "multivariate_normal",
        ([0, 5], [[2, 1], [1, 2]]),
        "multivariate-normal --mean 0,5 --cov 2,1,1,2",
    ),
    (
        "multivariate_hypergeometric",
        ([16, 8, 4], 6),
        "multivariate-hypergeometric --colors 16,8,4 --sample 6",
    ),
    ("permutations", (5,), "permuted --length 5"),
    ("sphere", (4,), "sphere --dimensions 4"),
    ("choice", (1000,), "choice --population 1000"),
    ("sobol", (), "sobol"),
    ("sobol_normal", (), "sobol-normal"),
]
NAMES = [method for method, _, _ in CALLS]

KEY, TVM, CHANCES = like.jax.key(7), like.tvm.threefry_key(7), ",".join(["0.3,0.8"] * 10)
cpu, cuda = (partial(own.Generator.manual_seed, 7) for own in (like.torch_cpu, like.torch))
modern, legacy = partial(like.numpy.default_rng, 7), partial(like.numpy.RandomState, 7)
states = partial(like.numba.create_xoroshiro128p_states, seed=7)


def repeated(method: str, *arguments: Any) -> list[Any]:
    draw = getattr(like.python.Random(7), method)
    return [draw(*arguments) for _ in range(20)]


def shuffled() -> list[int]:
    like.python.Random(7).shuffle(items := list(range(20)))
    return items


# Each gives the 20 values of its command, with the seed 7.
FRAMEWORK_CALLS: dict[str, Callable[[], Any]] = {
    "torch-cpu.rand --low -1 --high 3": lambda: cpu().uniform_(-1, 3, 20),
    "torch-cpu.randn --mean 1 --std 2": lambda: cpu().normal_(1, 2, 20),
    "torch-cpu.randint --low -5 --high 9": lambda: cpu().randint(-5, 9, 20),
    "torch-cpu.randperm": lambda: cpu().randperm(20),
    "torch-cpu.bernoulli_ --p 0.3": lambda: cpu().bernoulli_(0.3, 20),
    f"torch-cpu.bernoulli_each --p {CHANCES}": lambda: cpu().bernoulli([0.3, 0.8] * 10),
    "torch-cpu.dropout_mask --p 0.3": lambda: cpu().dropout_mask(0.3, 20),
    "torch-cpu.exponential_ --lambd 3": lambda: cpu().exponential_(3, 20),
    "torch-cpu.multinomial --weights 1,2,5 --replacement": lambda: cpu().multinomial(
        [1, 2, 5], 20, True
    ),
    "torch-cpu.random_ --from 2 --to 9": lambda: cpu().random_(2, 9, size=20),
    "torch-cpu.trunc_normal_ --mean 1 --std 2 --a 0 --b 3": lambda: cpu().trunc_normal_(
        1, 2, 0, 3, 20
    ),
    "torch-cpu.data_loader_order --own-generator": lambda: cpu().own_data_loader_order(20),
    "torch.rand --low -1 --high 3": lambda: cuda().uniform_(-1, 3, 20),
    "torch.randn --mean 1 --std 2": lambda: cuda().normal_(1, 2, 20),
    "jax.bits": lambda: like.jax.bits(KEY, 20),
    "jax.uniform --low -1 --high 3": lambda: like.jax.uniform(KEY, 20, None, -1, 3),
    "jax.normal": lambda: like.jax.normal(KEY, 20),
    "jax.truncated_normal --low -1 --high 2": lambda: like.jax.truncated_normal(KEY, -1, 2, 20),
    "jax.bernoulli --p 0.3": lambda: like.jax.bernoulli(KEY, 0.3, 20),
    "jax.randint --low -5 --high 9": lambda: like.jax.randint(KEY, 20, -5, 9),
    "jax.permutation": lambda: like.jax.permutation(KEY, 20),
    "numpy-default.random_raw": lambda: modern().random_raw(20),
    "numpy-default.random": lambda: modern().random(20),
    "numpy-default.uniform --low -1 --high 3": lambda: modern().uniform(-1, 3, 20),
    "numpy-default.integers --low -5 --high 9 --endpoint": lambda: modern().integers(
        -5, 9, 20, None, True
    ),
    "numpy-default.standard_normal": lambda: modern().standard_normal(20),
    "numpy-default.normal --loc 1 --scale 2": lambda: modern().normal(1, 2, 20),
    "numpy-default.standard_exponential": lambda: modern().standard_exponential(20),
    "numpy-default.exponential --scale 3": lambda: modern().exponential(3, 20),
    "numpy-default.permutation": lambda: modern().permutation(20),
    "numpy-default.choice --a 99 --no-replace": lambda: modern().choice(99, 20, False),
    "numpy-legacy.rand": lambda: legacy().rand(20),
    "numpy-legacy.uniform --low -1 --high 3": lambda: legacy().uniform(-1, 3, 20),
    "numpy-legacy.randn": lambda: legacy().randn(20),
    "numpy-legacy.normal --loc 1 --scale 2": lambda: legacy().normal(1, 2, 20),
    "numpy-legacy.randint --low -5 --high 9": lambda: legacy().randint(-5, 9, 20),
    "numpy-legacy.permutation": lambda: legacy().permutation(20),
    "numpy-legacy.choice --a 99 --no-replace": lambda: legacy().choice(99, 20, False),
    "python.random": lambda: repeated("random"),
    "python.uniform --a -1 --b 3": lambda: repeated("uniform", -1, 3),
    "python.gauss --mu 1 --sigma 2": lambda: repeated("gauss", 1, 2),
    "python.getrandbits --k 40": lambda: repeated("getrandbits", 40),
    "python.randrange --start 1 --stop 99 --step 7": lambda: repeated("randrange", 1, 99, 7),
    "python.randint --a 1 --b 6": lambda: repeated("randint", 1, 6),
    "python.choice --population 99": lambda: repeated("choice", range(99)),
    "python.shuffle": lambda: shuffled(),
    "python.sample --population 99": lambda: like.python.Random(7).sample(range(99), 20),
    "curand.next --subsequence 2 --offset 3": lambda: like.curand.words(7, 2, 3, 20),
    "curand.uniform --subsequence 2 --offset 3": lambda: like.curand.uniforms(7, 2, 3, 20),
    "curand.normal --subsequence 2 --offset 3": lambda: like.curand.normals(7, 2, 3, 20),
    "triton.randint --offset 3": lambda: like.triton.randint(7, 20, offset=3),
    "triton.rand --offset 3": lambda: like.triton.rand(7, 20, offset=3),
    "triton.randn --offset 3": lambda: like.triton.randn(7, 20, offset=3),
    "triton.randint4x --offset 3": lambda: like.triton.randint4x(7, 20, offset=3),
    "triton.rand4x --offset 3": lambda: like.triton.rand4x(7, 20, offset=3),
    "triton.randn4x --offset 3": lambda: like.triton.randn4x(7, 20, offset=3),
    "numba.states": lambda: states(10).ravel(),
    "numba.next": lambda: like.numba.xoroshiro128p_next(states(1), 0, 20),
    "numba.uniform": lambda: like.numba.xoroshiro128p_uniform_float32(states(1), 0, 20),
    "numba.normal": lambda: like.numba.xoroshiro128p_normal_float32(states(1), 0, 20),
    "tvm.generate": lambda: like.tvm.threefry_generate(TVM, 20)[1],
    "tvm.uniform --low -1 --high 3": lambda: like.tvm.uniform(TVM, 20, None, -1, 3)[1],
    "tvm.normal --mean 1 --scale 2": lambda: like.tvm.normal(TVM, 20, None, 1, 2)[1],
}


def assert_same(found: Any, expected: Any) -> None:
    """The two have one shape, one dtype and the same bits."""
    found, expected = np.asarray(found), np.asarray(expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert found.tobytes() == expected.tobytes(), f"{found} is not {expected}"
