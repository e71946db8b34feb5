"""The one executor: a graph becomes a program over registers, and a machine runs it."""
