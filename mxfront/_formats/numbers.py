"""Numbers in text files."""

from decimal import Decimal


def whole(text: str) -> int:
    """Return an integer of up to 64 bits exactly, also if it is written as `3.0` or `3e0`."""
    if text.isdecimal():
        return int(text)
    if not abs(float(text)) <= 2**64 or (number := Decimal(text)) != int(number):
        raise ValueError(f"expected a whole number, got {text!r}")
    return int(number)
