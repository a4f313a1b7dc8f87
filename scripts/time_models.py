"""Times whole models under `isorand.torch` and under stock PyTorch, on one core.

usage: python scripts/time_models.py CRITERION_FOLDER

The results join the benchmarks' in the folder, so that one report holds them all.
"""

import os
import statistics
import sys
import timeit
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from time_gpu_peers import record

import isorand

Call = Callable[[], object]
Ways = Mapping[str, timeit.Timer]


def models() -> Iterator[tuple[str, Ways]]:
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel

    def ways(work: Call) -> dict[str, timeit.Timer]:
        switches = {"isorand": isorand.torch.enable, "PyTorch": isorand.torch.disable}
        return {name: timeit.Timer(work, setup=switch) for name, switch in switches.items()}

    yield "PyTorch: make GPT-2", ways(lambda: GPT2LMHeadModel(GPT2Config()))
    model = GPT2LMHeadModel(
        GPT2Config(vocab_size=1000, n_layer=2, bos_token_id=0, eos_token_id=0)
    ).train()
    tokens = torch.randint(1000, (2, 256))

    def step() -> None:
        model(tokens, labels=tokens).loss.backward()

    def named_step() -> None:
        with isorand.torch.examples([5, 2], step=0):
            step()

    work, in_examples = "PyTorch: a step of two layers of GPT-2", ways(named_step)["isorand"]
    yield f"{work}, with dropout", ways(step)
    yield f"{work}, inside examples", {**ways(step), "isorand": in_examples}


def nanoseconds(timers: Ways) -> dict[str, float]:
    """The median time of each. They take turns, so that a busy moment strikes them alike."""
    calls = {name: max(1, timer.autorange()[0] // 10) for name, timer in timers.items()}
    turns = [{name: timers[name].timeit(n) / n for name, n in calls.items()} for _ in range(11)]
    return {name: 1e9 * statistics.median(turn[name] for turn in turns) for name in timers}


def main(folder: Path) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for work, ways in models():
        for name, time in nanoseconds(ways).items():
            record(folder, work, name, None, time)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
