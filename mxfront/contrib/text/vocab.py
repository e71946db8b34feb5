"""Numbering tokens."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any


class Vocabulary:
    """Numbers the unknown token 0, then `reserved_tokens`, then those of `counter` by frequency.

    Of the counted ones it takes at most `most_freq_count`, and none rarer than `min_freq`. Tokens
    that are equally frequent are in sorted order.
    """

    def __init__(
        self,
        counter: Counter[Any] | None = None,
        most_freq_count: int | None = None,
        min_freq: int = 1,
        unknown_token: Hashable = "<unk>",
        reserved_tokens: Sequence[Hashable] | None = None,
    ) -> None:
        if min_freq <= 0:
            raise AssertionError(f"min_freq: expected a positive number, got {min_freq}")
        special = [unknown_token, *(reserved_tokens or ())]
        if len(set(special)) < len(special):
            raise AssertionError(f"the unknown and the reserved tokens must all differ: {special}")
        counts = counter or Counter()
        counted = [each for each in counts if counts[each] >= min_freq and each not in special]
        counted.sort(key=lambda token: (-counts[token], token))
        self.unknown_token = unknown_token
        self.reserved_tokens = None if reserved_tokens is None else special[1:]
        self.idx_to_token = special + counted[:most_freq_count]
        self.token_to_idx = {token: index for index, token in enumerate(self.idx_to_token)}

    def __len__(self) -> int:
        return len(self.idx_to_token)

    def to_indices(self, tokens: Any) -> Any:
        """Return the number of a token, or the numbers of a list of them."""
        if isinstance(tokens, list):
            return [self.token_to_idx.get(token, 0) for token in tokens]
        return self.token_to_idx.get(tokens, 0)

    def to_tokens(self, indices: Any) -> Any:
        """Return the token with a number, or the tokens for a list of numbers."""
        if isinstance(indices, list):
            return [self.to_tokens(index) for index in indices]
        if not (isinstance(indices, int) and indices < len(self)):
            raise ValueError(f"expected a token's number, below {len(self)}, got {indices!r}")
        return self.idx_to_token[indices]
