# Part of `numeric`: the base of the array class's own class.

cdef extern from "Python.h":
    object attribute_of_class "PyType_Type.tp_getattro"(cls, name)

UNBOUND = {}
cdef dict unbound = UNBOUND


cdef class Redirecting(type):
    """Gives a class, though not its instances, the attributes in `UNBOUND`.

    It is compiled because NumPy looks into an operand's class thrice for each `scalar * array`.
    """

    def __getattribute__(cls, name):
        found = unbound.get(name)
        return attribute_of_class(cls, name) if found is None else found
