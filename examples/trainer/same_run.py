"""One run of Hugging Face's `Trainer`, whatever the ranks and the microbatches.

usage: python examples/trainer/same_run.py [MICROBATCH]
       torchrun --nproc-per-node 2 examples/trainer/same_run.py [MICROBATCH]

It needs `transformers` and `accelerate`. Each step has 8 examples, and the sum of the last weights
is the same, but for the rounding of sums, for any way of dealing them out.
"""

import os
import sys
import tempfile
from typing import Any

import torch
from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments

import isorand.torch

BATCH, RANKS = 8, int(os.environ.get("WORLD_SIZE", "1"))


# This class, `enable()` and an index in each example are all that isorand adds.
class SameTrainer(Trainer):  # type: ignore[misc]
    def training_step(self, model: Any, inputs: Any, *others: Any) -> Any:
        with isorand.torch.examples(inputs.pop("index"), step=self.state.global_step):
            return super().training_step(model, inputs, *others)


def train(kind: type[Any], microbatch: int) -> float:
    isorand.torch.enable()
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    config = BertConfig(vocab_size=50, num_hidden_layers=2, hidden_dropout_prob=0.3, **sizes)
    model, tokens = BertForSequenceClassification(config).double(), torch.randint(50, (64, 12))
    data = [{"index": n, "input_ids": row, "labels": row[0] % 2} for n, row in enumerate(tokens)]
    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder,
            per_device_train_batch_size=microbatch,
            gradient_accumulation_steps=BATCH // (microbatch * RANKS),
            optim="sgd",
            learning_rate=0.1,
            remove_unused_columns=False,
            use_cpu=True,
            disable_tqdm=True,
        )
        trainer = kind(model, arguments, train_dataset=data)
        # This model's loss is a microbatch's mean, so `Trainer` must divide it by their number.
        trainer.model_accepts_loss_kwargs = False
        trainer.train()
    return float(sum(each.detach().sum() for each in model.parameters()))


if __name__ == "__main__":
    total = train(SameTrainer, int(sys.argv[1]) if sys.argv[1:] else BATCH // RANKS)
    print(f"the weights add up to {total:.9f}")
