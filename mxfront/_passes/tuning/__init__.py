"""The passes that make a graph fast, on inputs of known shapes and dtypes.

What they give cannot be saved, so it never reaches a user.
"""
