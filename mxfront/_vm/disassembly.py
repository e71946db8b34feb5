"""Instructions as text."""

from mxfront._core.opcodes import Opcode
from mxfront._ir import analysis, control
from mxfront._ir.functions import Function, module_of
from mxfront._vm.compiler import DISCARDED, Code, Instruction, code_of


def disassemble(function: Function, code: Code | None = None) -> str:
    """Return the instructions of a function and of all that it calls, a line each."""
    module = module_of([function])
    names = {each: name for name, each in module.items()}
    listings = [
        _listing(name, code if code and each is function else code_of(each), names)
        for name, each in module.items()
    ]
    return "\n".join(listings)


def _listing(name: str, code: Code, names: dict[Function, str]) -> str:
    parameters = (f"r{i}={node.name}" for i, node in enumerate(code.function.parameters))
    lines = [f"{name}({', '.join(parameters)}):"]
    for index in range(len(code.segments)):
        lines += [f"  segment {index}:"] * bool(index)
        entries: dict[int, int] = {}  # For each branch, how many of its calls have been listed.
        for position, step in enumerate(code.instructions(index, {})):
            operand = _operand(step, index, names, entries)
            words = [f"{step.opcode.name:<11}", operand, _registers(step.sources)]
            targets = step.targets if step.opcode is not Opcode.TAIL_CALL else ()
            words += [f"-> {_registers(targets)}"] * bool(targets)
            words += [f" # {step.node.name}"] if step.node and step.node.name else []
            lines.append(f"{position:>6}  {' '.join(filter(None, words))}".rstrip())
    return "\n".join([*lines, ""])


def _registers(numbers: tuple[int, ...]) -> str:
    return ", ".join("_" if number == DISCARDED else f"r{number}" for number in numbers)


def _operand(
    step: Instruction, segment: int, names: dict[Function, str], entries: dict[int, int]
) -> str:
    if step.opcode in (Opcode.JUMP, Opcode.JUMP_UNLESS):
        return f"to {step.operand}"
    if step.node is None:
        return f"to segment {segment + 1}" if step.opcode is Opcode.SPLIT else ""
    operation = step.node.operation
    if step.opcode in (Opcode.CALL, Opcode.TAIL_CALL):
        entries[id(step.node)] = which = entries.get(id(step.node), -1) + 1
        callee = analysis.targets(operation)[which]
        return names.get(callee, callee.name)
    if operation.op is control.CONSTANT:
        return f"constant({operation.attrs['value']!r})"
    if operation.op is control.APPLY:
        return f"{operation.attrs['primitive']}({', '.join(map(repr, operation.attrs['detail']))})"
    return repr(operation)
