"""Compiling users' modules with Cython: as they are, or for the types that they were seen with."""
