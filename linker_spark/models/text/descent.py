"""The training loop."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from linker_spark.evidence.paths import Examples
from linker_spark.models.text.inputs import DEVICE, tensor
from linker_spark.runtime.progress import Progress

MIN_STEPS = 200  # a small dataset gets more epochs
_WEIGHT_DECAY = 0.05
_LABEL_SMOOTHING = 0.05
# Four times as fast where the processor has it, and slower elsewhere. Prediction is always in float32.
_HAS_BFLOAT16 = DEVICE.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)


def descend(
    module: nn.Module,
    logits_of: Callable[[np.ndarray], Tensor],
    train: Examples,
    *,
    name: str,
    epochs: int,
    batch_size: int,
    rate: float,
    random: np.random.Generator,
) -> None:
    """Fits a module to the rows by AdamW. `logits_of` takes the numbers of pairs."""
    batches = math.ceil(len(train) / batch_size)
    epochs = max(epochs, math.ceil(MIN_STEPS / batches))
    optimiser = torch.optim.AdamW(module.parameters(), rate, weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, epochs * batches, pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    progress = Progress()
    module.train()
    for epoch in range(1, epochs + 1):
        for rows in np.array_split(random.permutation(len(train)), batches):
            with torch.autocast(DEVICE.type, torch.bfloat16, enabled=_HAS_BFLOAT16):
                logits = logits_of(train.pair[rows])
            optimiser.zero_grad()
            labels = tensor(train.labels[rows]).long()
            functional.cross_entropy(logits.float(), labels, label_smoothing=_LABEL_SMOOTHING).backward()
            optimiser.step()
            schedule.step()
        if epoch % math.ceil(epochs / 3) == 0:
            progress.report(f"{name}: epoch {epoch} of {epochs}")
    module.eval()
