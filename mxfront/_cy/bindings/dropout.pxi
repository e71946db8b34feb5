cdef extern from "mx_dropout.h" nogil:
    ctypedef struct mx_mask:
        unsigned int key[2]
        int least
        float kept

    ctypedef struct mx_dropout_args:
        mx_mask mask
        mx_size count
        const float* data
        float* out
        float* factors

    int mx_dropout(const mx_dropout_args* args)


cdef int set_key(mx_mask* mask, cnp.ndarray key) except -1:
    """Read a key that is kept as four floats, of 16 bits each."""
    if key is None:
        raise TypeError("expected a key")
    cdef const float* pieces = floats(key, 4)
    cdef int i
    mask.key[0] = mask.key[1] = 0
    for i in range(4):
        if not 0 <= pieces[i] < 65536:
            raise ValueError("expected a key that Dropout has drawn")
        mask.key[i // 2] |= <unsigned int>pieces[i] << 16 * (i % 2)
    return 0


@cython.final
cdef class Dropout:
    """Masks of one shape. `least` and `kept` are as in `mx_mask`."""

    cdef mx_dropout_args args
    cdef tuple shape

    def __cinit__(self, tuple shape not None, size, int least, float kept):
        if not 0 <= least <= 1 << 24:
            raise ValueError("expected a threshold of 24 bits")
        self.shape, self.args.count = shape, size
        self.args.mask.least, self.args.mask.kept = least, kept

    cdef run(self, data, key, out, factors):
        cdef mx_dropout_args args = self.args
        data = dense(data)
        set_key(&args.mask, dense(key))
        args.data, args.out = floats(data, args.count), floats(out, args.count)
        args.factors = floats(factors, args.count)
        with nogil:
            mx_dropout(&args)

    def factors(self, key):
        factors = empty(self.shape)
        self.run(None, key, None, factors)
        return factors

    def dropped(self, data not None, key):
        out = empty(self.shape)
        self.run(data, key, out, None)
        return out

    def both(self, data not None, key):
        out, factors = empty(self.shape), empty(self.shape)
        self.run(data, key, out, factors)
        return out, factors
