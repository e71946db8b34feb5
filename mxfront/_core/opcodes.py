"""The VM's instruction set, which its compiler and both its loops share."""

from enum import IntEnum


class Opcode(IntEnum):
    """What an instruction does with its `operand`, its `sources` and its `targets`."""

    OPERATE = 0  # Run an operation on arrays.
    APPLY = 1  # Call a primitive. So do the next three, for data:
    PACK = 2  # build a tuple or a tagged value,
    FIELD = 3  # read a part of one,
    HAS_TAG = 4  # and test its tag.
    JUMP = 5  # Go to another instruction.
    JUMP_UNLESS = 6  # Likewise, if the source is false.
    SPLIT = 7  # Go on in the function's next segment.
    CALL = 8  # Enter a function, with a new frame.
    TAIL_CALL = 9  # Likewise, in place of this frame.
    RETURN = 10
    LOAD = 11  # Give a constant.
    MOVE = 12  # Give the source.
