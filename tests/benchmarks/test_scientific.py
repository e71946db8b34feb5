"""The scientific programs give NumPy's answers with their import changed, and when compiled."""

import pytest

from benchmarks.scientific import answers, entrants, losses
from benchmarks.scientific.program import converted
from benchmarks.scientific.programs import PROGRAMS

LOSSES = {loss.name: loss for loss in losses.PROGRAMS}
ALL = PROGRAMS | LOSSES


def answer(entry, inputs):
    arguments = converted(entry.array, inputs)
    return entry.function(*arguments), arguments


@pytest.mark.parametrize("program", ALL.values(), ids=ALL)
def test_with_the_import_changed(program):
    check = answers.values(program, program.inputs(program.tiny))
    ours = program.under("mxfront.array_api")
    arguments = ours.inputs(program.tiny)
    check((ours.kernel(*arguments), arguments))


@pytest.mark.parametrize("program", ALL.values(), ids=ALL)
def test_compiled(program):
    inputs = program.inputs(program.tiny)
    check, entry = answers.values(program, inputs), entrants.compiled(program)
    try:
        check(answer(entry, inputs))
    except entrants.RefusedError as error:
        pytest.skip(f"CompileError: {error}")
    check(answer(entry, inputs))


@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
def test_gradient_of_a_compiled_loss(loss):
    inputs = loss.inputs(loss.tiny)
    answers.slopes(loss, inputs)(answer(entrants.compiled(loss, gradient=True), inputs))
