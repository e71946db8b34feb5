"""From Python functions, and the types that they were seen with, to Cython with the same results.

1. `outline` finds a module's functions, and the global names whose meaning the source shows.
2. `steps` rewrites a function as Python in which each statement does one thing, with `scope` and
   `expressions`.
3. `function`, `operations` and `loops` write each step as Cython: in C where the kinds of its
   operands allow that (`arithmetic`, `complexes`, `arrays`, `bounds`), and otherwise on
   Python's objects.
4. `module` repeats that until the variables' kinds settle, and puts the module together.

Code in C covers only the ordinary case. Before an overflow, an index out of range, a division by
zero or a value of a type that was not seen, it *leaves*: the variables become Python's objects, and
the interpreter finishes the call from that step. So Python itself gives each rare result and error.
"""
