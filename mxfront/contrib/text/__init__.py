"""Counting the tokens of a text, and numbering them."""

from mxfront.contrib.text import utils, vocab

__all__ = ["utils", "vocab"]
