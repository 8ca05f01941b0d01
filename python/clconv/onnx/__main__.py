"""Prints the convolutions of an ONNX model as a list for `clconv bench --network`."""

import argparse
import os
import re
import shlex
import sys
from urllib.parse import unquote

from . import ModelError, UnknownSizes, read
from ._errors import printable
from ._graph import FLOATS


def size_word(word: str) -> tuple[str, list[int]]:
    if not (parts := re.fullmatch(r"(.+)=([0-9]{1,18}(?:x[0-9]{1,18})*)", word, re.DOTALL)):
        raise argparse.ArgumentTypeError(f"{printable(word)} is not like batch=1 or image=1x3x224x224")
    return unquote(parts[1]), [int(number) for number in parts[2].split("x")]


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m clconv.onnx", description=__doc__)
    parser.add_argument("model", help="an .onnx file, with any external data beside it")
    parser.add_argument(
        "--size",
        type=size_word,
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=SIZE",
        help="a size that the model leaves open, such as batch=1, or a tensor's shape, such as image=1x3x224x224",
    )
    parser.add_argument("--type", choices=FLOATS, help="for the floating-point layers; by default the model's")
    parser.add_argument("--layout", choices=("nchw", "nhwc", "chwn"), default="nchw")
    options = parser.parse_args(arguments)
    try:
        model = read(options.model, dict(options.size), type=options.type)
    except ModelError as error:
        cause = f"{error.cause}: give --size {shlex.join(error.words)}" if isinstance(error, UnknownSizes) else error
        print(f"{printable(options.model)}: {cause}", file=sys.stderr)
        return 2
    except MemoryError:
        print(f"{printable(options.model)}: at these sizes, its constants do not fit in memory", file=sys.stderr)
        return 2
    print(model.summary(), file=sys.stderr)
    try:
        print("".join(f"{layer.words} layout={options.layout}\n" for layer in model.layers), end="", flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would flush again as it exits
        print(f"The list cannot be written: {error.strerror}", file=sys.stderr)
        return 1
    return 0 if model.layers else 2


if __name__ == "__main__":
    sys.exit(main())
