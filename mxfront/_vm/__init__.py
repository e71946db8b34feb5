"""The one executor: a graph becomes a program over registers, which the VM runs."""
