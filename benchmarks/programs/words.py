"""The commonest words and pairs of words in a text, counted in dicts."""

from collections import defaultdict

import numpy as np

STOP_WORDS = frozenset(["a", "an", "and", "in", "of", "the", "to"])


def normalise(word):
    word = word.strip(".,;!?").lower()
    if len(word) > 3 and word.endswith("s"):
        return word[:-1]
    return word


def commonest(counts, n):
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:n]


def count_words(lines, top):
    counts = {}
    pairs = defaultdict(int)
    for line in lines:
        words = [normalise(word) for word in line.split()]
        previous = None
        for word in words:
            if word in STOP_WORDS:
                continue
            counts[word] = counts.get(word, 0) + 1
            if previous is not None:
                pairs[previous, word] += 1
            previous = word
    return commonest(counts, top), commonest(pairs, top)


def inputs():
    rng = np.random.default_rng(13)
    syllables = ["ka", "lo", "mi", "ren", "tus", "Ve", "do", "shi", "Par", "nes"]
    stems = [a + b for a in syllables for b in syllables]
    vocabulary = sorted(STOP_WORDS) + [stem + end for stem in stems for end in ("", "s", ",", ".")]
    picks = rng.zipf(1.2, (20_000, 14)) % len(vocabulary)
    lines = [" ".join(row) for row in np.array(vocabulary, dtype=object)[picks].tolist()]
    return lines * 10, 5


def main():
    print(*count_words(*inputs()), sep="\n")
