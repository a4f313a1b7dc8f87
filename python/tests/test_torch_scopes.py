"""`scope`, `examples` and `initialize`, on one process."""

import gc
import hashlib
import io
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from calls import assert_same
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch._dynamo.testing import CompileCounterWithBackend
from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import checkpoint_wrapper
from torch.utils.checkpoint import checkpoint

import isorand.torch
from isorand.torch import (
    _devices,
    _replay,
    _stock,
    _unfused,
    batch_axis,
    examples,
    initialize,
    scope,
)

pytestmark = pytest.mark.usefixtures("enabled")


def key(text: bytes, n: int) -> isorand.Rng:
    """The manual's key of draw `n`, in the scope whose seed and names are written as `text`."""
    digest = hashlib.sha256(text).digest()
    return isorand.Rng(*(int.from_bytes(digest[at : at + 8], "big") for at in (0, 8))).derive(n)


def test_a_draw_follows_its_seed_names_and_number() -> None:
    torch.manual_seed(-1)
    before = torch.get_rng_state()
    with scope("é", np.int8(-3)):
        first = torch.rand(5)
        with scope("3", seed=7), scope():
            inner = torch.rand(5)
        torch.manual_seed(9)
        second = torch.rand(5)
    text = b"i20:18446744073709551615s2:\xc3\xa9i2:-3"
    assert_same(torch.stack([first, second]), [key(text, n).random(5, "f4") for n in range(2)])
    assert_same(inner, key(b"i1:7s2:\xc3\xa9i2:-3s1:3", 0).random(5, "f4"))
    assert torch.equal(torch.get_rng_state(), before)


@given(
    st.lists(st.sampled_from([0, 1, 2, 9, 2**20 - 1, 2**20, 2**63 - 1]), min_size=1, unique=True),
    st.sampled_from(
        [(1,), (3,), (70_000,), (1, 17_000, 1), (300, 2, 2), (40, 1, 1, 3), (2, 2, 1, 1, 2)]
    ),
    st.randoms(),
)
def test_an_element_is_where_the_manual_says(indices: Any, shape: Any, random: Any) -> None:
    torch.manual_seed(0)
    with examples(indices, step=5):
        found = torch.rand(len(indices) * shape[0], *shape[1:]).view(-1, *shape)
    for place in ([random.randrange(n) for n in found.shape], [n - 1 for n in found.shape]):
        coordinates = [indices[place[0]], *place[:0:-1]]
        rng, position = key(b"i1:0s8:examplesi1:5", 0), 0
        fields = [(20, 43), (16, 0), (14, 16), (8, 30), (5, 38), (0, 0)]
        for number, (value, (bits, shift)) in enumerate(zip(coordinates, fields, strict=False)):
            rng = rng.derive(number).derive(value >> bits) if value >> bits else rng
            position += value % 2**bits << shift
        rng.seek(position)
        assert found[tuple(place)] == rng.random(dtype="f4")


def test_a_vector_is_where_the_manual_says() -> None:
    torch.manual_seed(0)
    with examples([2**20 + 3], step=5):
        found = torch._sample_dirichlet(torch.ones(2, 2**14 + 8, 3))[1, -1]
    rng = key(b"i1:0s8:examplesi1:5", 0).derive(0).derive(1).derive(1).derive(1)
    rng.seek(3 * ((3 << 27) + (1 << 14) + 7))
    assert_same(found, rng.dirichlet([1, 1, 1], dtype="f4"))


OPERATORS: list[Callable[[torch.Tensor], torch.Tensor]] = [
    torch.randn_like,
    lambda x: torch.randn(x.shape, dtype=torch.complex64).real,
    lambda x: torch.randint_like(x, 99),
    lambda x: x.mT.clone().mT.exponential_(),
    torch.bernoulli,
    torch.poisson,
    lambda x: torch.normal(x, x),
    lambda x: torch.binomial(x * 0 + 9, x),
    torch._standard_gamma,
    F.dropout,
    F.dropout1d,
    lambda x: F.rrelu(-x, training=True),
    lambda x: torch.native_dropout(x.flatten(0, 1), 0.5, True)[0].view(x.shape),
    lambda x: isorand.torch.stochastic_round(x).float(),
    lambda x: torch.randn(x.shape, generator=torch.Generator().manual_seed(1)),
]
# These read a whole last axis, or have none.
OTHERS: list[Callable[[torch.Tensor], torch.Tensor]] = [
    torch._sample_dirichlet,
    lambda x: x[:, 0].multinomial(2),
    lambda x: x[:, 0].multinomial(4, True),
    lambda x: torch.arange(50.0).multinomial(len(x), True),
    lambda x: torch.randint(1000, (len(x),)),
    lambda x: torch.rand(len(x), 1, 1),
]


def test_an_example_has_its_own_values_in_any_company_and_padding() -> None:
    whole = torch.linspace(0.1, 0.9, 5 * 6 * 7).view(5, 6, 7)

    def draws(places: list[int], length: int, step: int = 0) -> list[torch.Tensor]:
        with examples(torch.tensor(places), step=step):
            padded = [call(whole[places, :length, :length]) for call in OPERATORS]
            return padded + [call(whole[places]) for call in OTHERS]

    expected = draws([0, 1, 2, 3, 4], 7)
    for places, length in (([4, 0, 3], 5), ([2], 1), ([1, 2], 7)):
        for number, (found, all) in enumerate(zip(draws(places, length), expected, strict=True)):
            own = all[places, :length, :length] if number < len(OPERATORS) else all[places]
            assert torch.equal(found, own), number
    same = [torch.equal(a, b) for a, b in zip(draws([0, 1, 2, 3, 4], 7, 1), expected, strict=True)]
    assert [n for n, is_same in enumerate(same) if is_same] == [len(OPERATORS) - 1]


def test_one_element_is_common_to_all_examples() -> None:
    def draws(places: list[int]) -> list[Any]:
        with examples(places, step=0):
            found = [torch.rand(()), torch.randn((), dtype=torch.complex64), torch.rand(0, 3)]
            found += [torch._sample_dirichlet(torch.ones(6))]
            with batch_axis(None):
                found += [torch.randperm(6), torch.rand(6, 2)]
            found += [torch.rand(1), torch.ones(9999).multinomial(1)]
            return [each.tolist() for each in found]

    assert draws([0, 1]) == draws([5, 3, 4]) == draws([])
    assert draws([7])[:-2] == draws([0, 1])[:-2]
    assert all(a != b for a, b in zip(draws([7])[-2:], draws([8])[-2:], strict=True))


@pytest.mark.parametrize("need_weights", [False, True])
def test_pytorchs_own_layers_follow_the_examples_along_either_axis(need_weights: bool) -> None:
    x = torch.randn(4, 4, 8, dtype=torch.float64)

    def run(places: list[int], batch_first: bool) -> torch.Tensor:
        options = {"dropout": 0.5, "batch_first": batch_first, "dtype": x.dtype}
        encoder = nn.TransformerEncoderLayer(8, 2, 16, **options)
        layers = nn.ModuleList(
            [encoder, nn.MultiheadAttention(8, 2, **options), nn.LSTM(8, 8, 2, **options)]
        )
        initialize(layers)
        with examples(places, step=0, axis=0 if batch_first else 1):
            y = encoder(x[places] if batch_first else x[places].transpose(0, 1))
            y = layers[2](layers[1](y, y, y, need_weights=need_weights)[0])[0]
        return y if batch_first else y.transpose(0, 1)

    expected = run([0, 1, 2, 3], True)
    for batch_first in (False, True):
        torch.testing.assert_close(run([3, 1], batch_first), expected[[3, 1]], rtol=0, atol=1e-13)


@pytest.mark.parametrize("route", ["plain", "reentrant", "compiled"])
def test_recomputation_has_the_masks_of_the_forward_pass(route: str) -> None:
    def layer(x: torch.Tensor) -> torch.Tensor:
        return F.dropout(F.dropout(x, 0.5) * x, 0.5)

    def block(x: torch.Tensor) -> torch.Tensor:
        return checkpoint(layer, x, use_reentrant=route == "reentrant")

    def scoped(x: torch.Tensor) -> torch.Tensor:
        with scope("inner"):
            return layer(x)

    forward = torch.compile(block) if route == "compiled" else block
    pairs, before = [], torch.get_rng_state()
    for places in ([0, 1], [2, 3]):
        x = torch.ones(2, 99, requires_grad=True)
        with examples(places, step=0):
            pairs.append((x, forward(x) + checkpoint(scoped, x, use_reentrant=False)))
    with examples([4, 5], step=0):
        pairs[0][1].sum().backward()
        later = torch.rand(2)
    thread = threading.Thread(target=pairs[1][1].sum().backward)
    thread.start()
    thread.join()
    assert all(torch.equal(x.grad, 2 * y) for x, y in pairs)
    assert not torch.equal(pairs[0][1], pairs[1][1])
    with examples([4, 5], step=0):
        assert torch.equal(later, torch.rand(2))
    assert torch.equal(torch.get_rng_state(), before)
    del pairs
    gc.collect()
    assert not _replay._scopes


def test_a_state_that_was_saved_in_a_scope_opens_outside_it() -> None:
    file = io.BytesIO()
    with examples([0, 1], step=0):
        torch.save(torch.get_rng_state(), file)
    expected = torch.rand(3)
    torch.set_rng_state(torch.load(io.BytesIO(file.getvalue())))
    assert torch.equal(torch.rand(3), expected)


def test_restoring_a_state_neither_ends_a_block_nor_opens_one() -> None:
    torch.manual_seed(0)
    torch.rand(3)
    outside = torch.get_rng_state()
    with examples([0, 1], step=0):
        torch.rand(2)
        inside, whole = torch.get_rng_state(), torch.rand(2, 3)
        torch.manual_seed(0)
    assert torch.equal(torch.get_rng_state(), outside)
    with examples([1], step=0):
        torch.set_rng_state(inside)
        torch.set_rng_state(outside)
        assert torch.equal(torch.rand(1, 3), whole[1:])
    expected = torch.rand(3, 3)
    torch.set_rng_state(inside)
    assert torch.equal(torch.rand(3, 3), expected)


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_compiled_code_follows_the_examples_and_is_compiled_once(backend: str) -> None:
    def layer(x: torch.Tensor) -> torch.Tensor:
        return F.dropout(x * 2, 0.5) + torch.randn_like(x)

    def model(x: torch.Tensor, places: torch.Tensor, step: int) -> torch.Tensor:
        with examples(places, step=step):
            for number in range(3):
                with scope("layer", number):
                    x = layer(x)
        return layer(x)

    counter = CompileCounterWithBackend(backend)
    compiled, x, counts = torch.compile(model, backend=counter), torch.ones(2, 9), []
    for step in range(12):
        arguments = x, torch.tensor([step, 99]), step
        with scope(step):
            found = compiled(*arguments)
        with scope(step):
            torch.testing.assert_close(found, model(*arguments))
        counts.append(counter.frame_count)
    assert 0 < counts[2] == counts[-1]
    with examples([0, 1], step=0, axis=1), pytest.raises(RuntimeError, match="batch_first=True"):
        torch.compile(layer, backend=backend)(torch.ones(9, 2))


def test_weights_follow_their_names_through_wrappers_and_stages() -> None:
    def build(device: str = "cpu") -> Any:
        layers = (nn.TransformerEncoderLayer(4, 2, 8, device=device) for _ in range(2))
        return nn.ModuleDict(
            {"first": nn.Embedding(5, 4, device=device), "layers": nn.Sequential(*layers)}
        )

    def scaled(module: nn.Module) -> None:
        # A parent that draws for all its children, as some models' `_init_weights` does.
        for each in module.parameters():
            each.normal_()

    for init in (None, scaled):
        whole, wrapped, stage = build(), build("meta").to_empty(device="cpu"), build("meta")
        wrapped.layers[0] = checkpoint_wrapper(wrapped.layers[0])
        wrapped.layers[1] = torch.compile(wrapped.layers[1])
        stage.layers[1].to_empty(device="cpu")
        for model in (whole, nn.DataParallel(wrapped), stage):
            initialize(model, init)
        assert all(map(torch.equal, whole.parameters(), wrapped.parameters()))
        assert all(map(torch.equal, whole.layers[1].parameters(), stage.layers[1].parameters()))
        assert not torch.equal(whole.layers[0].linear1.weight, whole.layers[1].linear1.weight)
    initialize(whole)
    with scope("layers.1.linear2"):
        assert torch.equal(nn.Linear(8, 4).weight, whole.layers[1].linear2.weight)
    whole.layers.bare = nn.Parameter(torch.empty(3))
    with pytest.warns(UserWarning, match="no reset_parameters covers layers.bare;"):
        initialize(whole)


def test_a_tied_weight_is_its_first_owners_and_a_hidden_one_is_named() -> None:
    whole = nn.ModuleDict({"embed": nn.Embedding(5, 4), "head": nn.Linear(4, 5)})
    whole.head.weight, stage = whole.embed.weight, nn.ModuleDict({"embed": nn.Embedding(5, 4)})
    for model in (whole, stage):
        initialize(model)
    assert torch.equal(whole.head.weight, stage.embed.weight)
    normed = nn.utils.parametrizations.weight_norm(nn.Linear(3, 3))
    with pytest.warns(UserWarning, match="has not written parametrizations.weight.original0"):
        initialize(normed)


def test_a_misuse_says_what_to_do() -> None:
    packed = nn.utils.rnn.pack_sequence([torch.ones(2, 2)] * 2)
    nested = torch.nested.nested_tensor([torch.ones(1, 2), torch.ones(3, 2)], layout=torch.jagged)
    lstm = nn.LSTM(2, 2, 2, dropout=0.5)
    calls = {
        r"the shape is \(3, 4\).*batch_axis": lambda: torch.rand(3, 4),
        r"the shape is \(1, 4\)": lambda: F.dropout(torch.ones(1, 4)),
        "randperm cannot follow": lambda: torch.randperm(2),
        "multinomial without replacement": lambda: torch.ones(4).multinomial(2),
        "at most 65536 components": lambda: torch._sample_dirichlet(torch.ones(2, 65537)),
        "packed sequence": lambda: lstm(packed),
        "nested tensor": lambda: F.dropout(nested),
        "already open": examples([0], step=0).__enter__,
    }
    for message, call in calls.items():
        with examples([0, 1], step=0), pytest.raises(RuntimeError, match=message):
            call()
    for message, indices in {
        "3 twice": [3, 1, 3],
        "from 0 to": [-1],
        "got 0 to": [0, 2**63],
    }.items():
        with pytest.raises(ValueError, match=message):
            examples(indices, step=0)
    for indices in (4, [0.0], [[0, 1]], torch.tensor([True, False]), "01"):
        with pytest.raises(TypeError, match="indices must be a flat sequence"):
            examples(indices, step=0)
    for message, call in {
        "step": lambda: examples([0], step=0.5),
        "a name": lambda: scope(None),
    }.items():
        with pytest.raises(TypeError, match=f"{message} must be"):
            call()
    isorand.torch.disable()
    with pytest.raises(RuntimeError, match=r"enable\(\) comes first"), scope("a"):
        pass


class Augmented(torch.utils.data.Dataset):
    def __init__(self, has_scope: bool) -> None:
        self.has_scope = has_scope

    def __len__(self) -> int:
        return 6

    def __getitem__(self, index: int) -> float:
        if not self.has_scope:
            return torch.rand(()).item()
        with scope("augment", index, seed=0):
            return torch.rand(()).item()


@pytest.mark.filterwarnings("ignore:.*fork", "ignore:This DataLoader")
def test_augmentations_do_not_depend_on_the_workers() -> None:
    def epoch(has_scope: bool, workers: int) -> tuple[float, ...]:
        torch.manual_seed(0)
        return tuple(torch.utils.data.DataLoader(Augmented(has_scope), None, num_workers=workers))

    assert len({epoch(True, workers) for workers in (0, 1, 3)}) == 1
    assert len({epoch(False, workers) for workers in (0, 1, 3)}) == 3
    with scope("workers are forked here"):
        assert len(set(epoch(False, 3))) == len(set(epoch(True, 0))) == 6


def test_rocm_is_told_from_cuda(monkeypatch: pytest.MonkeyPatch) -> None:
    with torch._subclasses.FakeTensorMode():
        on_gpu = torch.empty(1, device="cuda")
    assert not _devices.is_other(on_gpu)
    monkeypatch.setattr(torch.version, "hip", "7.0")
    assert _devices.is_other(on_gpu) and not _devices.is_other(torch.empty(1))


def test_a_network_taken_layer_by_layer_has_the_same_masks() -> None:
    lstm = nn.LSTM(4, 6, 3, dropout=0.5, bidirectional=True, proj_size=2)
    packed = nn.utils.rnn.pack_sequence([torch.randn(5, 4), torch.randn(3, 4)])
    state = [torch.randn(6, 2, 2), torch.randn(6, 2, 6)]
    arguments = (
        packed.data,
        packed.batch_sizes,
        state,
        lstm._flat_weights,
        True,
        3,
        0.5,
        True,
        True,
    )
    with scope("same"):
        expected = torch.lstm(*arguments)
    with scope("same"):
        found = _unfused.by_layers("lstm.data", _stock.bind("lstm.data", arguments, {}))
    torch.testing.assert_close(found, expected)
