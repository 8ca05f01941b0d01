"""What goes wrong with a model, in words that are safe to print."""

import string
from collections.abc import Mapping
from urllib.parse import quote


def escaped(name: str) -> str:
    """A name from a model as one word that means nothing to a list, a shell or a terminal."""
    return quote(name, safe="/:", errors="backslashreplace")


def printable(message: object) -> str:
    """Another library's message, which may quote the model, as one line."""
    return quote(" ".join(str(message).split())[:500], safe=" " + string.punctuation, errors="backslashreplace")


class ModelError(ValueError):
    """The file is missing or damaged, or does not go with the sizes that were given."""


class UnknownSizes(ModelError):
    """`wanted` has the names to give sizes for, each with what is known, such as "?" or "?x3x?x?"."""

    def __init__(self, wanted: Mapping[str, str], cause: str) -> None:
        self.wanted, self.cause = dict(wanted), cause
        self.words = [f"{escaped(name)}={known}" for name, known in self.wanted.items()]
        super().__init__(f"{cause}: give {' '.join(self.words)}")


class Unsupported(Exception):
    """A valid convolution that is no problem of clconv's."""
