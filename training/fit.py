"""The training loop."""

import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from training import examples
from training.augment import sample
from training.losses import losses
from training.unet import export


@dataclass(frozen=True)
class Source:
    """A folder of examples, how many of them a batch takes on average, and how many objects of each."""

    folder: Path
    pictures: float
    objects: int


class Muon(torch.optim.Optimizer):
    """Momentum with orthogonalised steps (Jordan et al., 2024), for convolutions and in single precision."""

    def __init__(self, weights: list[Tensor], lr: float, decay: float) -> None:
        super().__init__(weights, {"lr": lr, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weight in (weight for weight in group["params"] if weight.grad is not None):
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight)).lerp_(weight.grad, 0.07)
            x = weight.grad.lerp(momentum, 0.93).flatten(1)
            x = x / (x.norm() + 1e-9)
            for _ in range(5):
                gram = x @ x.T
                x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
            weight.mul_(1 - group["lr"] * group["decay"])
            weight.sub_(x.view(weight.shape), alpha=group["lr"] * 0.2 * max(x.shape) ** 0.5)


def fit(networks: nn.ModuleDict, sources: list[Source], steps: int, rate: float, out: Path, seed: int) -> None:
    """Train, writing the models and a checkpoint to `out` as it goes. A run that was stopped goes on from there."""
    torch.set_flush_denormal(True)
    kernels = [p for p in networks.parameters() if p.ndim == 4 and p[0].numel() > len(p)]
    others = [p for p in networks.parameters() if not any(p is kernel for kernel in kernels)]
    optimisers = [Muon(kernels, rate, 0.06), torch.optim.AdamW(others, rate, (0.9, 0.98), weight_decay=0.01)]
    parts, checkpoint, first = [networks, *optimisers], out / "checkpoint.pt", 0
    if checkpoint.exists():
        first, *states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    files = [sorted(source.folder.iterdir()) for source in sources]
    history, started = defaultdict(list), time.monotonic()
    for step in range(first, steps):
        rng, left = np.random.default_rng([seed, step]), 1 - step / steps
        networks.train(left > 0.03)  # the last steps use the statistics that the exported models will
        shape = (192, 256) if left > 0.05 else (224, 320)
        shape, suffix = (shape[::-1], ".tall") if rng.random() < 0.2 else (shape, ".wide")
        batch = []
        for source, paths in zip(sources, files, strict=True):
            paths = [path for path in paths if path.suffix == suffix] or paths
            for number in rng.integers(len(paths), size=int(source.pictures + rng.random())):
                batch.append(sample(examples.read(paths[number]), shape, source.objects, rng))
        terms = losses(networks, batch)
        networks.zero_grad()
        sum(terms.values()).backward()
        nn.utils.clip_grad_norm_(networks.parameters(), 3)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 40, left / 0.8, 1)
            optimiser.step()

        for name, term in terms.items():
            history[name].append(term.item())
        if (step + 1) % 100 == 0 or step + 1 == steps:
            export(networks, out)
            torch.save([step + 1, *(part.state_dict() for part in parts)], checkpoint)
            means = ", ".join(f"{name} {np.mean(values[-100:]):.3f}" for name, values in history.items())
            print(f"step {step + 1} of {steps}, {time.monotonic() - started:.0f} s: {means}", flush=True)
