"""Fit a `ConvolutionalNetwork` with PyTorch, and store its weights in the package."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from workbench.diagnosis.evidence import convolutional
from workbench.diagnosis.evidence.convolutional import ConvolutionalNetwork

_REPORT_EVERY = 500


class Trainable(nn.Module):
    def __init__(self, target: ConvolutionalNetwork, widths: tuple[int, ...], hidden: int, outputs: int):
        """`widths` are the channels after each convolution. The inputs' sizes come from the first batch."""
        super().__init__()
        torch.manual_seed(0)
        self.file = Path(convolutional.__file__).with_name(target.file)
        self.blocks = nn.Sequential()
        for width, stride in zip(widths, target.strides, strict=True):
            convolution = nn.LazyConv2d(width, 3, stride, 1, bias=False)
            self.blocks.append(nn.Sequential(convolution, nn.BatchNorm2d(width), nn.ReLU()))
        self.hidden = nn.LazyLinear(hidden)
        self.output = nn.Linear(hidden, outputs)

    def forward(self, patches: torch.Tensor, measures: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", torch.bfloat16):
            features = self.blocks(patches.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1)
        return self.output(self.hidden(torch.cat([features.float(), measures], 1)).relu())

    def fit(self, next_loss: Callable[[], torch.Tensor], steps: int) -> None:
        """`next_loss` runs the network on a new batch."""
        next_loss()
        self.to(memory_format=torch.channels_last)
        optimiser = torch.optim.AdamW(self.parameters(), weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.1)
        losses = []
        for step in range(1, steps + 1):
            loss = next_loss()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
            if step % _REPORT_EVERY == 0:
                print(f"step {step}: loss {np.mean(losses[-_REPORT_EVERY:]):.3f}", flush=True)

    def save(self) -> None:
        """Each normalisation is folded into its convolution."""
        found = {}
        for number, (convolution, norm, _) in enumerate(self.blocks):
            folded = nn.utils.fuse_conv_bn_eval(convolution.eval(), norm.eval())
            found[f"kernel{number}"] = folded.weight.permute(2, 3, 1, 0).flatten(0, 2)
            found[f"bias{number}"] = folded.bias
        for name, layer in (("hidden", self.hidden), ("output", self.output)):
            found[name], found[f"{name}_bias"] = layer.weight.T, layer.bias
        arrays = {name: array.detach().contiguous().half().numpy() for name, array in found.items()}
        np.savez_compressed(self.file, **arrays)
