"""`isorand.torch` under unchanged models of `transformers` and `diffusers`."""

import importlib.util
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
import torch
from transformers import GPT2Config, GPT2LMHeadModel

pytestmark = pytest.mark.usefixtures("enabled")
HERE = Path(__file__).parent
TRAINER = "examples/trainer/same_run.py"
LOCAL = {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}


def gpt2() -> Any:
    config = GPT2Config(
        vocab_size=50,
        n_positions=8,
        n_embd=16,
        n_layer=2,
        n_head=2,
        use_cache=False,
        bos_token_id=0,
        eos_token_id=0,
    )
    return GPT2LMHeadModel(config).train()


@pytest.mark.parametrize("reentrant", [False, True])
def test_activation_checkpointing_changes_no_gradient(reentrant: bool) -> None:
    def gradients(seed: int, checkpoints: bool) -> list[torch.Tensor]:
        torch.manual_seed(0)
        model, tokens = gpt2(), torch.randint(50, (4, 8))
        if checkpoints:
            model.gradient_checkpointing_enable({"use_reentrant": reentrant})
        torch.manual_seed(seed)
        model(tokens, labels=tokens).loss.backward()
        return [each.grad for each in model.parameters()]

    torch.testing.assert_close(gradients(1, True), gradients(1, False), rtol=0, atol=0)
    assert not torch.equal(gradients(1, False)[0], gradients(2, False)[0])


class Sentences(torch.utils.data.Dataset):
    def __len__(self) -> int:
        return 12

    def __getitem__(self, index: int) -> torch.Tensor:
        # The worker draws too.
        return torch.randint(4, (8,)) + 4 * index


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_resumed_run_goes_on_exactly() -> None:
    def epoch(model: Any) -> list[float]:
        optimiser, losses = torch.optim.SGD(model.parameters(), 0.1), []
        for tokens in torch.utils.data.DataLoader(
            Sentences(), 3, shuffle=True, num_workers=2, timeout=60
        ):
            optimiser.zero_grad()
            loss = model(tokens, labels=tokens).loss
            loss.backward()
            optimiser.step()
            losses.append(loss.item())
        return losses

    model, file = gpt2(), io.BytesIO()
    epoch(model)
    torch.save((model.state_dict(), torch.get_rng_state()), file)
    expected = epoch(model)

    model, (weights, state) = gpt2(), torch.load(io.BytesIO(file.getvalue()))
    model.load_state_dict(weights)
    assert epoch(model) != expected
    model.load_state_dict(weights)
    torch.set_rng_state(state)
    assert epoch(model) == expected


def test_a_pipelines_noise_is_the_same_at_every_width_and_thread_count() -> None:
    def start(**settings: str) -> Any:
        return subprocess.Popen(
            [sys.executable, HERE / "pipeline.py"],
            env=os.environ | LOCAL | settings,
            stdout=subprocess.PIPE,
        )

    runs = [
        start(ISORAND_SIMD="scalar", ATEN_CPU_CAPABILITY="default", RAYON_NUM_THREADS="1"),
        start(RAYON_NUM_THREADS="3", OMP_NUM_THREADS="3"),
    ]
    narrow, wide = (json.loads(run.communicate(timeout=300)[0]) for run in runs)
    assert len(set(wide["isorand"])) == 3
    assert narrow["isorand"] == wide["isorand"]
    assert narrow["stock"] != wide["stock"] or torch.backends.cpu.get_cpu_capability() == "DEFAULT"


def run(*command: Any) -> str:
    options: dict[str, Any] = {"env": os.environ | LOCAL, "timeout": 600, "text": True}
    return subprocess.check_output([sys.executable, *command], **options)


def test_shards_equal_the_whole_on_any_mesh(tmp_path: Path) -> None:
    run(HERE / "ranks.py", tmp_path / "rendezvous")


def test_a_run_is_the_same_under_any_layout(tmp_path: Path) -> None:
    run(HERE / "layouts.py", tmp_path)


@pytest.mark.skipif(not hasattr(torch._C, "_acc"), reason="this PyTorch has no Python back ends")
@pytest.mark.parametrize("when", ["early", "late"])
def test_any_other_device_has_the_cpus_values(when: str) -> None:
    run(HERE / "own_device.py", when)


def test_the_trainers_loss_does_not_depend_on_its_microbatches() -> None:
    spec = importlib.util.spec_from_file_location("example", HERE.parents[1] / TRAINER)
    spec.loader.exec_module(example := importlib.util.module_from_spec(spec))
    for kind, is_same in ((example.SameTrainer, True), (example.Trainer, False)):
        whole, accumulated = (example.train(kind, size) for size in (8, 2))
        assert abs(whole - accumulated) < 1e-9 if is_same else abs(whole - accumulated) > 1e-4


def test_the_manuals_example_runs_under_torchrun(tmp_path: Path) -> None:
    page = (HERE.parents[1] / "docs/pytorch.md").read_text()
    (tmp_path / "shards.py").write_text(
        page.split("## Shards")[1].split("```")[1].removeprefix("python")
    )
    printed = []
    for ranks in (1, 2):
        launch = [
            sys.executable,
            "-m",
            "torch.distributed.run",
            f"--nproc-per-node={ranks}",
            "--rdzv-backend=c10d",
            "--rdzv-endpoint=127.0.0.1:0",
            "--local-addr=127.0.0.1",
        ]
        printed.append(
            subprocess.run(
                [*launch, tmp_path / "shards.py"],
                env=os.environ | LOCAL,
                check=True,
                timeout=300,
                stdout=subprocess.PIPE,
            ).stdout
        )
    assert printed[0] == printed[1] != b""
