"""Conway's Life on a torus, on int8 `mx.array_api` arrays."""

import numpy as np

import mxfront.array_api as xp

NEIGHBOURS = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))


def step(board, out):
    rows, cols = board.shape
    for r in range(rows):
        for c in range(cols):
            alive = 0
            for dr, dc in NEIGHBOURS:
                alive += board[(r + dr) % rows, (c + dc) % cols]
            out[r, c] = 1 if alive == 3 or (alive == 2 and board[r, c] == 1) else 0


def evolve(board, spare, generations):
    for _ in range(generations):
        step(board, spare)
        board, spare = spare, board
    return board


def inputs():
    board = xp.asarray(np.random.default_rng(10).random((64, 80)) < 0.35, dtype=xp.int8)
    return board, xp.zeros_like(board), 5


def main():
    board = evolve(*inputs())
    print("alive in each row", np.asarray(xp.sum(board, axis=1)).tolist())
