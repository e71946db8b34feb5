"""Transformations of a graph and of every function that it reaches.

Each returns new nodes and new functions. Only variables are shared with the original.
"""
