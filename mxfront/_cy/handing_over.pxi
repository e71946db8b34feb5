# Part of `array`: a write that moves memory from one storage to another, in place of its contents.

from libc.string cimport strcmp

cdef const char* KERNELS_BLOCK = "mxfront._cy.kernels.Block"  # It owns what a kernel allocates.


cdef bint is_private(Array array, Py_ssize_t holders) except -1:
    """Say whether only so many arrays, which have no NumPy view, can reach an array's memory."""
    if references(<PyObject*>array._storage) != holders:
        return False
    cdef Storage storage = array._storage
    if storage.exports or storage.borrowed or storage.writers or storage.first_held != NULL:
        return False
    cdef PyObject* owner = <PyObject*>storage.owner
    while owner != NULL and references(owner) == 1 and cnp.PyArray_CheckExact(<object>owner):
        if cnp.PyArray_NBYTES(<cnp.ndarray>owner) != storage.nbytes:
            return False
        if cnp.PyArray_CHKFLAGS(<cnp.ndarray>owner, cnp.NPY_ARRAY_OWNDATA):
            return True
        owner = cnp.PyArray_BASE(<cnp.ndarray>owner)
    if owner == NULL or owner == <PyObject*>None:
        return owner != NULL
    return references(owner) == 1 and strcmp(owner.ob_type.tp_name, KERNELS_BLOCK) == 0


cdef inline bint fills_storage(Array array, Array like) noexcept:
    """Say whether an array is all of its storage, with the size and the dtype of another."""
    if array._storage is None or array._readonly or array.code != like.code:
        return False
    if not array.contiguous or array.count != like.count or array.data != array._storage.data:
        return False
    return array.count * item_size(array.code) == array._storage.nbytes


def hand_over(list box not None, Array target not None, reference):
    """Write the array in `box` to `target` by exchanging their memory, or else return False."""
    cdef Array source = box[0], other = reference()
    cdef list holders = [target] if other is None else [target, other]
    cdef Array array
    # Each has one reference from outside and one from here, and `other` one from `holders`.
    if references(<PyObject*>source) != 2 or not fills_storage(source, source):
        return False
    if other is not None:
        if references(<PyObject*>other) != 3 or other._storage is not target._storage:
            return False
    if not (fills_storage(target, source) and (other is None or fills_storage(other, source))):
        return False
    for array in (source, *holders):
        array.cached_view = None
    if not (is_private(source, 1) and is_private(target, len(holders))):
        return False
    cdef Storage own = target._storage, given = source._storage
    own.data, given.data = given.data, own.data
    own.owner, given.owner = given.owner, own.owner
    own.grains, given.grains = given.grains, own.grains
    own.version += 1
    for array in (source, *holders):
        array.data = array._storage.data
    return True
