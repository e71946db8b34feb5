"""Python's way to the C kernels in `native/`. `_backends.cpu` decides when they stand in for NumPy.

Every function checks its arrays' sizes, so that no mistake above it can reach outside them, and
releases the GIL. The twins of the kernels are the operators' own NumPy kernels.
"""

cimport cython
cimport numpy as cnp
from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport Py_INCREF
from libc.limits cimport INT_MAX
from libc.math cimport INFINITY

import os

from mxfront._core.cgroups import cpu_quota

cdef extern from "mx_runtime.h" nogil:
    ctypedef Py_ssize_t mx_size
    ctypedef int mx_isa
    mx_isa mx_best_isa()
    mx_isa mx_current_isa()
    void mx_use_isa(mx_isa isa)
    int mx_threads()
    void mx_use_threads(int count)
    void* mx_allocate(size_t bytes)
    void mx_release(void* block)
    void mx_reserve(Py_ssize_t bytes)
    size_t mx_free_kept()

cdef extern from "mx_limits.h" nogil:
    void mx_use_quota(int cores)
    void mx_work_alone()

cdef extern from "mx_services.h" nogil:
    ctypedef struct Services "mx_services":
        void* workers_for
        void* parallel
        void* allocate
        void* release
        void* float64_loop

    void* workers_for "mx_workers_for"
    void* parallel "mx_parallel"
    void* mx_float64_loop(const char* name)

cnp.import_array()

cdef Services services = Services(
    workers_for, parallel, <void*>mx_allocate, <void*>mx_release, <void*>mx_float64_loop
)
SERVICES = PyCapsule_New(&services, "mx_services", NULL)

cdef tuple ISAS = ("baseline", "avx2", "avx512")

if os.environ.get("MXFRONT_ISA"):
    if os.environ["MXFRONT_ISA"] not in ISAS:
        raise ImportError(
            f"MXFRONT_ISA: expected one of {', '.join(ISAS)}; got {os.environ['MXFRONT_ISA']}"
        )
    mx_use_isa(ISAS.index(os.environ["MXFRONT_ISA"]))
mx_use_quota(min(cpu_quota() or INT_MAX, INT_MAX))


def instruction_sets():
    """Return the names of the builds that this processor can run, the best last."""
    return ISAS[:mx_best_isa() + 1]


def configure(isa=None, threads=None):
    """Change the build in use or the number of threads, and return both as they were.

    `isa` is for tests: weights that were packed under one build are wrong under another.
    """
    before = ISAS[mx_current_isa()], mx_threads()
    if isa is not None:
        mx_use_isa(ISAS.index(isa))
    if threads is not None:
        mx_use_threads(threads)
    return before


def work_alone():
    """Keep the kernels that this thread calls from now on to this thread."""
    mx_work_alone()


def free_kept():
    """Give the allocator's spare blocks back to the system, and return how many bytes they held."""
    with nogil:
        size = mx_free_kept()
    return size


@cython.final
cdef class Reservation:
    """While it lives, the allocator keeps so many more released bytes for reuse."""

    cdef Py_ssize_t size

    def __cinit__(self, Py_ssize_t size):
        self.size = max(size, 0)
        mx_reserve(self.size)

    def __dealloc__(self):
        mx_reserve(-self.size)


@cython.final
@cython.no_gc
cdef class Block:
    """Owns memory from `mx_allocate`."""

    cdef void* memory

    def __dealloc__(self):
        mx_release(self.memory)


cdef inline int type_of(bint wide) noexcept:
    return cnp.NPY_FLOAT64 if wide else cnp.NPY_FLOAT32


cpdef cnp.ndarray empty(tuple shape, bint wide=False):
    """Return an unset array of float32, or if `wide` float64, on memory that was used lately."""
    return allocated(shape, type_of(wide), sizeof(double) if wide else sizeof(float))


cdef cnp.ndarray allocated(tuple shape, int type_number, int item):
    cdef cnp.npy_intp[64] dims
    cdef double size = item
    cdef int axis, rank = len(shape)
    if rank > 64:
        raise ValueError(f"expected at most 64 axes, got {rank}")
    for axis in range(rank):
        dims[axis] = shape[axis]
        size *= dims[axis]
    cdef Block block = Block.__new__(Block)
    block.memory = mx_allocate(<size_t>size) if 0 <= size < 2.0 ** 53 else NULL
    if block.memory == NULL:
        raise MemoryError(f"cannot allocate an array of shape {shape}")
    cdef cnp.ndarray array = cnp.PyArray_SimpleNewFromData(rank, dims, type_number, block.memory)
    Py_INCREF(block)
    cnp.PyArray_SetBaseObject(array, block)
    return array


cpdef cnp.ndarray dense(array):
    """Return an array itself if it is contiguous float32, and otherwise such a copy."""
    if array is None or is_dense(array):
        return array
    return cnp.PyArray_FROM_OTF(array, cnp.NPY_FLOAT32, cnp.NPY_ARRAY_CARRAY_RO)


cdef inline bint is_dense(array, bint wide=False) noexcept:
    return (
        cnp.PyArray_Check(array)
        and cnp.PyArray_TYPE(<cnp.ndarray>array) == type_of(wide)
        and cnp.PyArray_ISCARRAY_RO(<cnp.ndarray>array)
    )


cdef float* floats(array, mx_size count, bint wide=False) except? NULL:
    """Return the elements of a `dense` array, which must have `count` of them. None is NULL."""
    if array is None:
        return NULL
    if not is_dense(array, wide) or cnp.PyArray_SIZE(<cnp.ndarray>array) != count:
        raise TypeError(f"expected {count} contiguous elements of float{64 if wide else 32}")
    return <float*>cnp.PyArray_DATA(<cnp.ndarray>array)


cdef inline int check(int status) except -1:
    if status:
        raise MemoryError("a kernel could not allocate its scratch memory")
    return 0


include "bindings/float64.pxi"
include "bindings/elementwise.pxi"
include "bindings/matrix.pxi"
include "bindings/dense.pxi"
include "bindings/recurrent.pxi"
include "bindings/pooling.pxi"
include "bindings/boxes.pxi"
include "bindings/colour.pxi"
include "bindings/ctc.pxi"
include "bindings/sampling.pxi"
include "bindings/linalg.pxi"
include "bindings/statistics.pxi"
include "bindings/random.pxi"
include "bindings/ranking.pxi"
include "bindings/resample.pxi"
include "bindings/rows.pxi"
include "bindings/moving.pxi"
include "bindings/reduction.pxi"
include "bindings/sample_norms.pxi"
include "bindings/softmax.pxi"
include "bindings/dropout.pxi"
include "bindings/layer_norm.pxi"
include "bindings/attention.pxi"
include "bindings/update.pxi"
include "bindings/convolution.pxi"
include "bindings/chain.pxi"
include "bindings/normalization.pxi"
include "bindings/integer.pxi"
