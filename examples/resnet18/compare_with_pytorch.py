#!/usr/bin/env python3
"""Shows that the resnet18 example's logits match PyTorch's, each side starting from the two files. Needs timm."""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from PIL import Image
from safetensors.torch import load_file

SIDE = 224
TOLERANCE = 1e-3  # of each logit; they are of the order of 10


def pytorch_logits(weights: Path, photo: Path) -> NDArray[np.float64]:
    model = timm.create_model("resnet18").eval()
    model.load_state_dict(load_file(weights))
    pixels = torch.from_numpy(np.array(Image.open(photo).convert("RGB"))).permute(2, 0, 1)[None] / 255
    height, width = pixels.shape[2:]
    square = min(height, width)
    pixels = pixels.narrow(2, (height - square) // 2, square).narrow(3, (width - square) // 2, square)
    pixels = torch.nn.functional.interpolate(pixels, (SIDE, SIDE), mode="bilinear", antialias=True)
    mean, deviation = (torch.tensor(model.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    with torch.no_grad():
        return np.array(model((pixels - mean) / deviation)[0].tolist())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the built example")
    parser.add_argument("weights", type=Path)
    parser.add_argument("photo", type=Path, help="a PNG file, since JPEG decoders differ in their last bits")
    arguments = parser.parse_args()

    command = [arguments.program.resolve(), arguments.weights, arguments.photo, "--logits"]
    ours = np.array(subprocess.check_output(command, text=True).split(), dtype=np.float64)
    theirs = pytorch_logits(arguments.weights, arguments.photo)
    difference = np.abs(ours - theirs).max()
    print(f"clconv says class {ours.argmax()} and PyTorch {theirs.argmax()}")
    print(f"the {ours.size} logits differ by at most {difference:.1e}, where {TOLERANCE:.0e} is allowed")
    return 0 if difference <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
