"""The strongest frequency of each filtered signal. NumPy's kernels take all the time."""

import numpy as np


def peaks(signals, filters):
    found = []
    for response in filters:
        spectrum = np.fft.rfft(np.tanh(np.fft.irfft(np.fft.rfft(signals) * response)))
        found.append(int(np.abs(spectrum).argmax(axis=1).sum()))
    return found


def inputs():
    rng = np.random.default_rng(15)
    return rng.normal(size=(32, 2**15)), rng.random((50, 2**14 + 1))


def main():
    print(peaks(*inputs()))
