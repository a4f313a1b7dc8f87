"""Where `isorand.torch` takes its keys from: seeds, devices, threads and workers."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest
import torch
import torch.nn.functional as F
from calls import assert_same
from torch.utils.checkpoint import checkpoint

import isorand.torch
from isorand.torch import _keys

pytestmark = pytest.mark.usefixtures("enabled")


def test_every_bit_of_a_seed_counts() -> None:
    def first(seed: int) -> float:
        torch.manual_seed(seed)
        found = torch.rand(1, dtype=torch.float64)
        own = torch.Generator().manual_seed(seed)
        assert_same(torch.rand(1, dtype=torch.float64, generator=own), found)
        return found.item()

    seeds = [1, 1 + 42 * 2**32, 1 + 2**63, 2**32 - 1, -1]
    assert len({first(seed) for seed in seeds}) == len(seeds)
    # The manual's rule, and a saved state, which holds the whole seed.
    torch.manual_seed(1)
    low = isorand.Rng.restore(_keys.take(None).save())
    torch.manual_seed(seeds[1])
    state = torch.get_rng_state()
    torch.manual_seed(0)
    torch.set_rng_state(state)
    assert_same(torch.rand(9), low.derive(42).random(9, "f4"))


def test_a_gpu_that_is_seeded_apart_gives_the_keys(monkeypatch: pytest.MonkeyPatch) -> None:
    # A CPU generator stands in for CUDA's, which cannot be made without a GPU.
    own, gpu = torch.Generator(), torch.device("cuda:0")
    monkeypatch.setattr(torch.cuda, "default_generators", (own,))

    def key(cpu_seed: int, gpu_seed: int, device: torch.device = gpu) -> list[int]:
        torch.default_generator.manual_seed(cpu_seed)
        own.manual_seed(gpu_seed)
        return _keys.take(None, device).save()

    # As Megatron seeds its ranks.
    shards = [key(1234, 1234 + 2718 + rank) for rank in range(2)]
    assert shards[0] != shards[1] == _keys.take(torch.Generator().manual_seed(1234 + 2719)).save()
    assert key(1234, 1234) == key(1234, 7, torch.device("cpu")) not in shards


@pytest.mark.parametrize("reentrant", [False, True])
def test_threads_that_checkpoint_at_once_are_refused(reentrant: bool) -> None:
    barrier = threading.Barrier(2, timeout=20)

    def replica(x: torch.Tensor) -> Any:
        barrier.wait()
        return F.dropout(x)

    def forward(function: Any) -> Any:
        x = torch.ones(99, requires_grad=True)
        return x, checkpoint(function, x, use_reentrant=reentrant)

    with ThreadPoolExecutor(2) as pool, pytest.raises(RuntimeError, match="DistributedDataP"):
        list(pool.map(forward, [replica] * 2))
    # After any error in a checkpoint, PyTorch 2.11 leaves its hooks on that thread.
    with ThreadPoolExecutor(2) as pool:
        # Threads may take turns, and may draw at once outside a checkpoint.
        list(pool.map(replica, torch.ones(2, 9)))
        results = [pool.submit(forward, F.dropout).result(), forward(F.dropout)]
        for x, y in results:
            pool.submit(y.sum().backward).result()
            assert_same(x.grad, y.detach())


WORKERS = """
import torch
import isorand.torch

class Noise(torch.utils.data.Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, index):
        return torch.rand(1).item()

if __name__ == "__main__":
    isorand.torch.enable()
    for method in ("fork", "spawn", "forkserver"):
        torch.manual_seed(0)
        options = {"num_workers": 1, "multiprocessing_context": method}
        print(list(torch.utils.data.DataLoader(Noise(), None, **options)))
"""


def printed(script: str, folder: Any) -> list[str]:
    (folder / "script.py").write_text(script)
    command = [sys.executable, folder / "script.py"]
    ended = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=300)
    return ended.stdout.splitlines()


def test_workers_draw_alike_however_they_start(tmp_path: Any) -> None:
    forked, spawned, served = printed(WORKERS, tmp_path)
    assert forked == spawned == served


def test_a_factory_that_fails_takes_no_key() -> None:
    state = torch.get_rng_state()
    with pytest.raises((RuntimeError, NotImplementedError)):
        torch.rand(3, 3, layout=torch.sparse_coo, device="cpu")
    assert torch.equal(state, torch.get_rng_state())


def test_an_element_does_not_depend_on_whether_another_is_refused() -> None:
    chances, found = torch.full((3,), 0.1, dtype=torch.float64), []
    for other in (5, float("nan")):
        torch.manual_seed(1)
        counts = torch.tensor([other, 1e19, 300], dtype=torch.float64)
        found.append(
            [torch.binomial(counts, chances)[1:], torch.binomial(counts[::2], chances[1:])[1:]]
        )
    assert all(map(torch.equal, *found)) and found[0][0][0] == 1e18
