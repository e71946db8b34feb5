"""`python offline.py PROGRAM ARGS` runs a program on made-up data, with no way to download any."""

import os
import runpy
import socket
import sys


def refuse_the_network(event, arguments):
    is_connecting = event == "socket.connect" and arguments[0].family != socket.AF_UNIX
    if is_connecting or event in ("socket.getaddrinfo", "socket.gethostbyname"):
        raise RuntimeError("the program wants the network: some of its data is missing")


if __name__ == "__main__":
    import numpy as np
    from matplotlib import pyplot as plt

    import mxfront
    from mxfront._formats import downloads

    sys.addaudithook(refuse_the_network)
    os.environ["PATH"] = ""  # Some would call wget.
    downloads.check_sha1 = lambda *_: True  # The files are not the real data sets.
    plt.show = lambda *_: None  # Some pass it a picture, which Matplotlib now refuses.
    np.random.seed(0)  # noqa: NPY002 - the programs draw from this stream
    mxfront.random.seed(0)
    del sys.argv[0]
    sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
    runpy.run_path(sys.argv[0], run_name="__main__")
