"""What `wide.py` times: a line for each function.

A statement may use `n`, the number of values, and `size`, which is None where that is 1. It may
also use the libraries, and the names of `DATA`. Each distribution of `python/tests/calls.py` is
timed beside NumPy's method of the same name, with numbers and with arrays, and needs no line here.
"""

from collections.abc import Callable

DATA = {
    "rng": "isorand.Rng(1)",
    "numpy": "np.random.default_rng(1)",
    "bits": "np.random.PCG64(1)",
    "pack": "randompack.Rng()",
    "modern": "like.numpy.default_rng(1)",
    "legacy": "like.numpy.RandomState(1)",
    "state": "np.random.RandomState(1)",
    "twister": "like.python.Random(1)",
    "python": "random.Random(1)",
    "cpu": "like.torch_cpu.Generator.manual_seed(1)",
    "cuda": "like.torch.Generator.manual_seed(1, 'h200')",
    "key": "like.jax.key(1)",
    "jax_key": "jax.random.key(1)",
    "tvm": "like.tvm.threefry_key(1)",
    "states": "like.numba.create_xoroshiro128p_states(1, 1)",
    "changing": "itertools.cycle(np.linspace(1, 9, 99).tolist())",
    "around": "np.random.default_rng(2).uniform(0.75, 1.25, n)",
    "around32": "around.astype('f4')",
    "rates": "np.random.default_rng(3).uniform(0.1, 200, n)",
    "rates32": "rates.astype('f4')",
    "highs": "(around * 1000).astype('i8')",
    # NumPy takes fewer than 10^9 items.
    "colors": "highs[:500_000]",
    "halves": "around / 2",
    "chances": "around / around.sum()",
    "items": "list(range(n))",
    "pairs": "np.zeros((n, 2))",
    "table": "np.zeros((int(n**0.5),) * 2)",
    "doubles": "np.empty(n)",
    "singles": "np.empty(n, 'f4')",
    "words": "np.empty(n, 'u4')",
    "bools": "np.empty(n, bool)",
    "transposed": "np.empty((int(n**0.5),) * 2, 'f4').T",
    "last3": "np.empty((n // 3, 3), 'f4').T",
    "last64": "np.empty((2, n // 128, 64), 'f4').transpose(0, 2, 1)",
    "fours": "np.empty((n // 4, 8), 'f4')[:, :4]",
    "tags": "np.random.default_rng(4).integers(2**40, size=n // 3)",
    "kicks": "np.empty((n // 3, 3), 'f4')",
    "logits": "np.random.default_rng(5).normal(0, 3, (32, 128_000)).astype('f4')",
    "seeds": "np.arange(32)",
    "weights": "torch.randn(n)",
    "wide": "weights.double()",
    "x": "torch.ones(n)",
    "half": "torch.ones(n, dtype=torch.bfloat16)",
    "longs": "torch.ones(n, dtype=torch.int64)",
    "p": "torch.tensor(halves, dtype=torch.float32)",
    "signed": "p - 0.5",
    "counts": "torch.tensor(rates.round(), dtype=torch.float32)",
    "square": "torch.ones(int(n**0.5), int(n**0.5)).T",
    "rows": "p[: n - n % 8].view(8, -1) if n >= 32 else p.expand(8, -1)",
    "few": "min(4, n)",
}

# For the methods that NumPy lacks: our call, and what its user would write.
RECIPES = {
    "bits": ("bits(size)", "numpy.integers(0, 2**32, size, 'u4')"),
    "truncated_normal": (
        "truncated_normal(0, 1, -2, 2, size)",
        "scipy.stats.truncnorm.rvs(-2, 2, size=size, random_state=numpy)",
    ),
    "cauchy": ("cauchy(1, 2, size)", "1 + 2 * numpy.standard_cauchy(size)"),
    "bernoulli": ("bernoulli(0.3, size)", "numpy.random(size) < 0.3"),
    "bernoulli_mask": ("bernoulli_mask(0.3, n // 32 + 1)", "np.packbits(numpy.random(n) < 0.3)"),
    "categorical": (
        "categorical([1, 2, 5], size)",
        "numpy.choice(3, size, p=[1 / 8, 2 / 8, 5 / 8])",
    ),
    "sphere": (
        "sphere(4, n // 4 + 1)",
        "z = numpy.normal(size=(n // 4 + 1, 4)); z / np.linalg.norm(z, axis=-1, keepdims=True)",
    ),
    "permutations": (
        "permutations(30, n // 30 + 1)",
        "numpy.permuted(np.broadcast_to(np.arange(30), (n // 30 + 1, 30)), axis=1)",
    ),
    "sobol": (
        "sobol((1 << n.bit_length() - 1, 1))",
        "scipy.stats.qmc.Sobol(1).random_base2(n.bit_length() - 1)",
    ),
    "sobol_normal": (
        "sobol_normal((1 << n.bit_length() - 1, 1))",
        "scipy.special.ndtri(scipy.stats.qmc.Sobol(1).random_base2(n.bit_length() - 1))",
    ),
}

# The arrays of parameters, where scaling each by `around` would not do.
EACH = {
    "integers": "-highs, highs",
    "binomial": "highs // 10, halves",
    "poisson": "rates",
    "hypergeometric": "highs // 10, highs, highs // 4",
}

# randompack's calls. Its Pareto starts at 1.
PACK = {
    "integers": "int(-5, 999, size=size)",
    "random": "unif(size)",
    "uniform": "unif(size, a=-1, b=3)",
    "normal": "normal(size, mu=1, sigma=0.02)",
    "standard_normal": "normal(size)",
    "lognormal": "lognormal(size, mu=1, sigma=0.5)",
    "exponential": "exp(size, scale=3)",
    "gumbel": "gumbel(size, mu=1, beta=2)",
    "gamma": "gamma(size, shape=2.5, scale=3)",
    "beta": "beta(size, a=2, b=5)",
    "chisquare": "chi2(size, nu=3)",
    "standard_t": "t(size, nu=4)",
    "f": "f(size, nu1=5, nu2=20)",
    "weibull": "weibull(size, shape=1.5)",
    "pareto": "pareto(size, xm=1, alpha=3)",
}

# Further calls that `Rng` and NumPy share, and whether drawing is their work.
SHARED = [
    ("random(size, 'f4')", True),
    ("standard_normal(size, np.float32)", True),
    ("standard_normal(out=doubles)", True),
    ("normal(next(changing), 2, size)", True),
    ("uniform(0, next(changing), size)", True),
    ("exponential(next(changing), size)", True),
    ("gamma(next(changing), 1, size)", True),
    ("poisson(next(changing), size)", True),
    ("binomial(highs[0], 0.3, size)", True),
    ("integers(0, 100, size, 'u1')", True),
    ("integers(0, 2, size, bool)", True),
    ("integers(1, 6, size, endpoint=True)", True),
    ("integers(highs)", True),
    ("integers(0, highs, endpoint=True)", True),
    ("bytes(4 * n)", True),
    ("multinomial(100, chances)", True),
    ("dirichlet(around)", True),
    ("choice(n, n, p=chances)", True),
    ("choice(n, few, p=chances)", False),
    ("choice(10 * n, n, replace=False)", True),
    ("choice(n, n // 10 + 1, False, chances)", False),
    ("choice(around, size)", False),
    ("choice(items)", False),
    ("vonmises(0, 0.1, size)", True),
    ("vonmises(0, 1e6, size)", True),
    ("zipf(1.01, size)", True),
    ("logseries(0.999, size)", True),
    ("noncentral_chisquare(0.5, 100, size)", True),
    ("hypergeometric(4, 48, 5, size)", True),
    ("hypergeometric(100, 100, 100, size)", True),
    ("hypergeometric(10**8, 10**8, 10**6, size)", True),
    ("multivariate_hypergeometric(colors, 100 * len(colors))", True),
    ("permuted(around)", False),
    ("permuted(pairs, axis=1)", True),
    ("permuted(pairs, axis=0)", True),
    ("permuted(table, axis=1)", True),
    ("permutation(n)", True),
    ("permutation(around)", False),
    ("shuffle(around)", False),
    ("shuffle(pairs)", False),
    ("shuffle(items)", False),
]

# A call, the plain fill of as many values, and the most times that one's time that it should take.
BESIDE_PLAIN = [
    ("normal(rates32, around32, out=singles)", "normal(out=singles)", 1.6),
    ("normal(rates, around, out=doubles)", "normal(out=doubles)", 1.6),
    ("uniform(0, rates32, out=singles)", "uniform(out=singles)", 1.6),
    ("uniform(halves, around, out=doubles)", "uniform(out=doubles)", 1.6),
    ("exponential(rates32, out=singles)", "exponential(out=singles)", 1.6),
    ("exponential(rates, out=doubles)", "exponential(out=doubles)", 1.6),
    ("bernoulli(0.9, out=bools)", "bits(out=words)", 1.4),
    ("normal(out=transposed)", "normal(out=singles)", 3),
    ("normal(out=last3)", "normal(out=singles)", 3),
    ("normal(out=last64)", "normal(out=singles)", 3),
    ("normal(out=fours)", "normal(out=singles)", 3),
    ("derive(1).normal(size=(2**40, 3), part=tags, out=kicks)", "normal(out=singles)", 3),
]

# The filters of 32 rows of 128,000 logits, which should take at most 4 times as long as none.
FILTERS = ["top_k=50, top_p=0.9", "top_p=0.9", "top_k=50", "min_p=0.05"]

# What is rounded at random, and the dtype. It should take at most twice as long as a cast.
ROUNDINGS = [
    ("weights", "bfloat16"),
    ("weights", "float16"),
    ("weights", "float8_e4m3fn"),
    ("weights", "float8_e5m2"),
    ("wide", "float32"),
]


def both(peer: str, ours: str, theirs: str, calls: dict[str, str]) -> list[tuple[str, ...]]:
    """The rows of calls that are spelt alike on our generator and on the framework's."""
    return [(name, f"{ours}.{call}", peer, f"{theirs}.{call}") for name, call in calls.items()]


def alone(calls: dict[str, str]) -> list[tuple[str, ...]]:
    """The rows of a framework that needs a GPU, beside our own bits."""
    return [(name, call, "bits", "rng.bits(size)") for name, call in calls.items()]


def in_jax(name: str, ours: str, theirs: str) -> tuple[str, ...]:
    call = f"jax.random.{name}(jax_key, {theirs}).block_until_ready()"
    return f"jax.{name}", f"like.jax.{name}(key, {ours})", "JAX", call


def in_torch(name: str, ours: str, theirs: str) -> tuple[str, ...]:
    return f"torch-cpu.{name}", f"cpu.{ours}", "PyTorch", theirs


# These only print a key.
KEYS = {"jax.key_data", "tvm.key"}

# The row of the catalogue, our call, the peer, and its call.
FRAMEWORKS = [
    ("numpy.random_raw", "modern.random_raw(size)", "NumPy", "bits.random_raw(size)"),
    *both("NumPy", "modern", "numpy", {
        "numpy.random": "random(size)",
        "numpy.uniform": "uniform(-1, 3, size)",
        "numpy.integers": "integers(-5, 1000, size)",
        "numpy.standard_normal": "standard_normal(size)",
        "numpy.normal": "normal(1, 2, size)",
        "numpy.standard_exponential": "standard_exponential(size)",
        "numpy.exponential": "exponential(3, size)",
        "numpy.permutation": "permutation(n)",
        "numpy.choice": "choice(1000, size)",
    }),
    *both("NumPy", "modern", "numpy", {
        "numpy.random": "random(size, 'f4')",
        "numpy.integers": "integers(0, 2, size, bool)",
        "numpy.permutation": "shuffle(around)",
        "numpy.choice": "choice(10 * n, n, False)",
    }),
    *both("NumPy", "modern", "numpy", {
        "numpy.permutation": "shuffle(items)",
        "numpy.choice": "choice(n, n, p=chances)",
    }),
    *both("NumPy", "legacy", "state", {
        "numpy-legacy.rand": "random(size)",
        "numpy-legacy.uniform": "uniform(-1, 3, size)",
        "numpy-legacy.randn": "standard_normal(size)",
        "numpy-legacy.normal": "normal(1, 2, size)",
        "numpy-legacy.randint": "randint(-5, 1000, size)",
        "numpy-legacy.permutation": "permutation(n)",
        "numpy-legacy.choice": "choice(10 * n, n, False)",
    }),
    *both("Python", "twister", "python", {
        "python.random": "random()",
        "python.uniform": "uniform(-1, 3)",
        "python.gauss": "gauss(1, 2)",
        "python.getrandbits": "getrandbits(32)",
        "python.randrange": "randrange(1000)",
        "python.randint": "randint(1, 6)",
        "python.choice": "choice('abcdef')",
        "python.shuffle": "shuffle(items[: min(n, 10**6)])",
        "python.sample": "sample(range(10**9), min(n, 10**6))",
    }),
    in_torch("rand", "rand(n)", "torch.rand(n)"),
    in_torch("randn", "randn(n)", "torch.randn(n)"),
    in_torch("randint", "randint(0, 1000, n)", "torch.randint(0, 1000, (n,))"),
    in_torch("randperm", "randperm(n)", "torch.randperm(n)"),
    in_torch("bernoulli_", "bernoulli_(0.3, n)", "torch.empty(n, dtype=bool).bernoulli_(0.3)"),
    in_torch("bernoulli_each", "bernoulli(p)", "torch.bernoulli(p)"),
    in_torch("dropout_mask", "dropout_mask(0.3, n)", "torch.empty(n).bernoulli_(0.7)"),
    in_torch("exponential_", "exponential_(3, n)", "torch.empty(n).exponential_(3)"),
    in_torch("multinomial", "multinomial(p, few, True)", "p.multinomial(few, True)"),
    in_torch("multinomial", "multinomial(p, few)", "p.multinomial(few)"),
    in_torch("random_", "random_(size=n)", "torch.empty(n, dtype=int).random_()"),
    in_torch("trunc_normal_", "trunc_normal_(size=n)", "torch.nn.init.trunc_normal_(x)"),
    in_torch("data_loader_order", "data_loader_order(n)", "torch.randperm(n).tolist()"),
    in_jax("bits", "n", "(n,)"),
    in_jax("uniform", "n", "(n,)"),
    in_jax("normal", "n", "(n,)"),
    in_jax("truncated_normal", "-1, 2, n", "-1, 2, (n,)"),
    in_jax("bernoulli", "0.3, n", "0.3, (n,)"),
    in_jax("randint", "n, 0, 1000", "(n,), 0, 1000"),
    in_jax("permutation", "min(n, 10**6)", "min(n, 10**6)"),
    *alone({
        "torch.rand": "cuda.rand(size)",
        "torch.randn": "cuda.randn(size)",
        "curand.next": "like.curand.words(1, 2, 3, size)",
        "curand.uniform": "like.curand.uniforms(1, 2, 3, size)",
        "curand.normal": "like.curand.normals(1, 2, 3, size)",
        "triton.randint": "like.triton.randint(1, size)",
        "triton.rand": "like.triton.rand(1, size)",
        "triton.randn": "like.triton.randn(1, size)",
        "triton.randint4x": "like.triton.randint4x(1, size)",
        "triton.rand4x": "like.triton.rand4x(1, size)",
        "triton.randn4x": "like.triton.randn4x(1, size)",
        "numba.states": "like.numba.create_xoroshiro128p_states(n, 1)",
        "numba.next": "like.numba.xoroshiro128p_next(states, 0, size)",
        "numba.uniform": "like.numba.xoroshiro128p_uniform_float32(states, 0, size)",
        "numba.normal": "like.numba.xoroshiro128p_normal_float32(states, 0, size)",
        "tvm.generate": "like.tvm.threefry_generate(tvm, n)",
        "tvm.uniform": "like.tvm.uniform(tvm, n)",
        "tvm.normal": "like.tvm.normal(tvm, n + n % 2)",
    }),
]  # fmt: skip

# The kernels that a call reaches, and the call.
OPERATORS = [
    ("normal_", "torch.randn(n)"),
    ("normal_", "torch.randn_like(x)"),
    ("normal_", "x.normal_(1, 2)"),
    ("normal_", "half.normal_()"),
    ("normal_", "square.normal_()"),
    ("uniform_", "torch.rand(n)"),
    ("uniform_", "x.uniform_(-1, 3)"),
    ("random_", "torch.randint(1000, (n,))"),
    ("random_", "longs.random_(5, 99)"),
    ("randperm", "torch.randperm(n)"),
    ("exponential_", "x.exponential_(3)"),
    ("cauchy_", "x.cauchy_()"),
    ("log_normal_", "x.log_normal_()"),
    ("geometric_", "x.geometric_(0.3)"),
    ("bernoulli_", "x.bernoulli_(0.3)"),
    ("bernoulli_", "torch.nn.functional.dropout(p, 0.1)"),
    ("bernoulli", "torch.bernoulli(p)"),
    ("native_dropout _fused_dropout", "torch.native_dropout(p, 0.1, True)"),
    ("normal", "torch.normal(counts, p)"),
    ("poisson", "torch.poisson(counts)"),
    ("binomial", "torch.binomial(counts, p)"),
    ("_standard_gamma", "torch._standard_gamma(p)"),
    ("_sample_dirichlet", "torch._sample_dirichlet(p)"),
    ("multinomial", "p.multinomial(1)"),
    ("multinomial", "rows.multinomial(min(few, 3))"),
    ("multinomial", "p.multinomial(256, True)"),
    ("rrelu_with_noise rrelu_with_noise_", "torch.rrelu(signed, training=True)"),
]

# The commands that take their size in another way than `--count`, and the largest that some take.
COMMANDS = {
    "sobol": "{command} --dims {n},1",
    "sobol-normal": "{command} --dims {n},1",
    "torch.rand": "{command} --count {n} --gpu h200",
    "torch.randn": "{command} --count {n} --gpu h200",
    "torch-cpu.bernoulli_each": "{command} --count 20",
    "numpy-default.choice": "like numpy-default.choice --a {n}0 --no-replace --count {n}",
    "numpy-legacy.choice": "like numpy-legacy.choice --a {n}0 --no-replace --count {n}",
    "python.sample": "like python.sample --population {n}0 --count {n}",
    "tvm.normal": "{command} --dims {n},2",
}
MOST = {"torch-cpu.bernoulli_each": 30}

# The entries of the Rust benchmarks that do other work than ours.
NOT_PEERS = {"memset", "plain", "normal", "native uniform"}
# The goal beside some of the others, given the work and its size.
RUST_GOALS: dict[str, Callable[[str, int], float]] = {
    "bits": lambda work, n: 0,
    "a plain fill": lambda work, n: 0 if n < 3000 else 1 / 1.6 if "each" in work else 1 / 3,
    "rand_distr": lambda work, n: 1 if n >= 3000 else 1 / 1.5,
}
