"""A tokeniser for a small language, one character at a time."""

import random
from collections import Counter

KEYWORDS = {"if", "else", "while", "return", "let"}
PAIRS = ("==", "<=", ">=", "!=")
LINES = [
    "let total_cost = price * 1.075 + shipping(weight, 12);\n",
    'if (name != "unknown user") { return lookup(name); } else { return 0; }\n',
    "while (i <= 4096) { i = i + step_2; }  # until the buffer is full\n",
    "    matrix[row][col] = (left - right) / 2.5;\n",
]


def tokenise(text):
    tokens = []
    pos, line = 0, 1
    while pos < len(text):
        char = text[pos]
        start = pos
        pos += 1
        if char == "\n":
            line += 1
        elif char.isspace():
            continue
        elif char == "#":
            pos = text.index("\n", pos)
        elif char.isdigit():
            while pos < len(text) and text[pos] in "0123456789.":
                pos += 1
            tokens.append(("number", float(text[start:pos]), line))
        elif char.isalpha() or char == "_":
            while pos < len(text) and (text[pos].isalnum() or text[pos] == "_"):
                pos += 1
            word = text[start:pos]
            tokens.append(("keyword" if word in KEYWORDS else "name", word, line))
        elif char == '"':
            while text[pos] != '"':
                pos += 1
            pos += 1
            tokens.append(("string", text[start + 1 : pos - 1], line))
        else:
            if text[start : pos + 1] in PAIRS:
                pos += 1
            tokens.append(("operator", text[start:pos], line))
    return tokens


def census(files):
    kinds = Counter()
    for text in files:
        kinds.update([kind for kind, _, _ in tokenise(text)])
    return kinds


def inputs():
    rng = random.Random(11)
    return (["".join(rng.choices(LINES, k=400)) for _ in range(360)],)


def main():
    print(sorted(census(*inputs()).items()))
