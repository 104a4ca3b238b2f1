"""Gradient descent. PyTorch is needed for training alone, and is no dependency of Suchlike."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch  # type: ignore[import-not-found, unused-ignore]
from safetensors.numpy import save_file

from suchlike_audio.features.weights import Weights, weights_path

Tensor = Any
REPORTS = 20


def fit(
    network: str, first: Weights, loss: Callable[[Weights], Tensor], steps: int, rate: float
) -> None:
    """Starts from the `first` weights, and saves the last as those that ship."""
    weights: dict[str, Tensor] = {
        name: torch.tensor(values, dtype=torch.float32, requires_grad=True)
        for name, values in first.items()
    }
    optimiser = torch.optim.AdamW(weights.values(), betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, steps, pct_start=0.05, anneal_strategy="linear", cycle_momentum=False
    )
    for stretch in np.array_split(np.arange(steps), REPORTS):
        losses = []
        for _ in stretch:
            optimiser.zero_grad()
            (error := loss(weights)).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
            optimiser.step()
            schedule.step()
            losses.append(error.item())
        print(f"{network}, step {stretch[-1] + 1}: loss {np.mean(losses):.3f}", flush=True)
    trained = {name: values.detach().numpy() for name, values in weights.items()}
    save_file(trained, weights_path(network))
