# cython: infer_types=True
"""NumPy's dialect: handing calls to NumPy, and the common ones that are quicker without it.

`_py/numeric.py` documents the interface. Wherever a fast path is in doubt it gives None, and NumPy
does the work, so every error and rare case is NumPy's own.
"""

cimport cython
cimport numpy as cnp
from cpython.object cimport PyObject, PyTypeObject
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.ref cimport Py_INCREF, Py_XDECREF, Py_XINCREF
from libc.string cimport memcpy, memset

from mxfront._cy.array cimport (
    BOOL,
    COMPLEX64,
    COMPLEX128,
    DTYPE_COUNT,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    Array,
    Dialect,
    Node,
    Storage,
    before_brief_write,
    begin_write,
    code_of,
    duplicate,
    end_write,
    extent,
    item_size,
    lend,
    near_tape,
    new_in,
    new_on,
    new_view,
    take_back,
    wrap,
)

import operator
import sys
from types import GeneratorType, MethodType

import numpy as np

from mxfront._core.accel import native_kernels
from mxfront._core.devices import Context, usable
from mxfront._core.dtypes import ALL_DTYPES
from mxfront._core.modes import modes as _modes
from mxfront._core.randomness import is_random, note_draw
from mxfront._cy.array import dialect_view

cdef extern from "Python.h":
    Py_ssize_t references "Py_REFCNT"(PyObject* item)

cnp.import_array()
cnp.import_umath()

cdef object modes = _modes
cdef object policy = None
cdef Dialect dialect = None
cdef dict corrected = None, disguised = None
cdef PyTypeObject* array_type = NULL
cdef bint elements_are_arrays = False

cdef tuple DESCRIPTORS = tuple([np.dtype(dtype) for dtype in ALL_DTYPES])
cdef object scopes = Context._default_ctx


def install(given):
    """Receive the policy."""
    global policy, dialect, corrected, disguised, array_type
    policy, dialect, corrected, disguised = given, given.DIALECT, given.CORRECTED, given.DISGUISED
    array_type = <PyTypeObject*>dialect.array_type


def keep_elements_as_arrays(bint keeps):
    """Say whether a result without axes is to be an array, and not one of NumPy's scalars."""
    global elements_are_arrays
    elements_are_arrays = keeps


cdef inline bint is_array(value) noexcept:
    return (<PyObject*>value).ob_type == array_type or isinstance(value, Array)


cdef inline bint is_followed(Array array) except -1:
    """Say whether the tape has to hear of what is done with an array."""
    return near_tape(array) and modes.recording


cdef inline object current_context():
    context = (<list>scopes.entered)[-1]
    return context if context.device_typeid == 1 else usable(context)


include "selection.pxi"
include "numeric_parts/numbers.pxi"
include "numeric_parts/handing_off.pxi"
include "numeric_parts/loops.pxi"
include "numeric_parts/formulas.pxi"
include "numeric_parts/reductions.pxi"
include "numeric_parts/products.pxi"
include "numeric_parts/creators.pxi"
include "numeric_parts/functions.pxi"
include "numeric_parts/signs.pxi"
include "numeric_parts/masks.pxi"
include "numeric_parts/base.pxi"
include "numeric_parts/metaclass.pxi"
include "numeric_parts/recording.pxi"
include "numeric_parts/values.pxi"
include "numeric_parts/steps.pxi"
include "numeric_parts/journal.pxi"
include "numeric_parts/slopes.pxi"
include "numeric_parts/tiles.pxi"
include "numeric_parts/following.pxi"
include "numeric_parts/routes.pxi"
include "numeric_parts/program.pxi"
