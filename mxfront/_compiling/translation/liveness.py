"""Which variables may still be read, before and after each step."""

import ast
from collections.abc import Iterator

Names = frozenset[str]


def nodes(root: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes of some steps, without the insides of closures."""
    yield root
    children = ast.iter_child_nodes(root)
    for child in () if isinstance(root, ast.Lambda) else children:
        yield from nodes(child)


def assigned(root: ast.AST) -> Names:
    """Return the variables that some steps assign to."""
    names = (x.id for x in nodes(root) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store))
    return frozenset(names)


class Liveness:
    """`before` and `after` have the variables for each step. For a loop, `before` is its top's."""

    def __init__(self, body: list[ast.stmt], variables: set[str], free: list[str]) -> None:
        self._variables, self._free = variables, frozenset(free)
        self.before: dict[ast.stmt, Names] = {}
        self.after: dict[ast.stmt, Names] = {}
        self.at_start = self._block(body, frozenset(), (frozenset(), frozenset()))

    def read(self, root: ast.AST) -> Names:
        """Return the variables that some steps read."""
        names: set[str] = set()
        for node in nodes(root):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                names.add(node.id)
            elif isinstance(node, ast.AugAssign):
                names |= assigned(node)
        return frozenset(names & self._variables)

    def _block(self, block: list[ast.stmt], live: Names, jumps: tuple[Names, Names]) -> Names:
        for step in reversed(block):
            self.after[step] = live
            live = self.before[step] = self._step(step, live, jumps) | self._free
        return live

    def _step(self, step: ast.stmt, after: Names, jumps: tuple[Names, Names]) -> Names:
        match step:
            case ast.Break() | ast.Continue():
                return jumps[isinstance(step, ast.Continue)]
            case ast.Return() | ast.Raise():
                return self.read(step)
            case ast.If(test, body, orelse):
                return self.read(test).union(
                    *(self._block(x, after, jumps) for x in (body, orelse))
                )
            case ast.For() | ast.While():
                own = assigned(step.target) if isinstance(step, ast.For) else frozenset()
                # A second pass allows for the way back. Starting from the last result spares it.
                top, last = self.before.get(step, frozenset()) | after, None
                while top != last:
                    top, last = top | (self._block(step.body, top, (after, top)) - own), top
                return top | (self.read(step.iter) if isinstance(step, ast.For) else frozenset())
            case ast.Try() | ast.With():
                live = after.union(self.read(step), *jumps)  # An exception may lead anywhere.
                inner = [each for each in nodes(step) if isinstance(each, ast.stmt)][1:]
                self.before |= dict.fromkeys(inner, live)
                self.after |= dict.fromkeys(inner, live)
                return live
        return (after - assigned(step)) | self.read(step)
