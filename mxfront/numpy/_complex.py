"""The parts of complex numbers. A real number is one whose imaginary part is 0."""

from mxfront._core.dtypes import COMPLEX
from mxfront.numpy._binary import arctan2
from mxfront.numpy._elementwise import degrees
from mxfront.numpy._function import F, Tensor
from mxfront.numpy._ufuncs import unary

__all__ = ["angle", "conj", "conjugate", "imag", "real"]


def _part(z: Tensor, position: int) -> Tensor:
    return F._pick(F._pairs(z), key=("...", position))


real = unary(
    "real", "Return the real parts.", lambda z: _part(z, 0) if z._type in COMPLEX else F._copy(z)
)
imag = unary(
    "imag",
    "Return the imaginary parts.",
    lambda z: _part(z, 1) if z._type in COMPLEX else F.zeros_like(z),
)
conj = conjugate = unary("conjugate", "Negate the imaginary parts.", F._conjugate)


def angle(z: Tensor, deg: bool = False) -> Tensor:
    """Return the angles from the positive real axis, in radians or with `deg` in degrees."""
    radians = arctan2(imag(z), real(z))
    return degrees(radians) if deg else radians
