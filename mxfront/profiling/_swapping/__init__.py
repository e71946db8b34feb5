"""The folder that `compare` puts on PYTHONPATH, to reach every Python that a program starts.

Its files are imported by their bare names, and none imports mxfront.
"""
