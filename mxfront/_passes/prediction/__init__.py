"""The passes that make a graph fast for prediction, on inputs of known shapes and dtypes.

What they give cannot be differentiated or saved, so it never reaches a user.
"""
