/* Complex numbers, as plain pairs: C's own type has other rules for infinities and zeros. */

typedef struct {
    double real, imag;
} mx_complex;

MX_INLINE mx_complex mx_pair(double real, double imag) { return (mx_complex){real, imag}; }

MX_INLINE mx_complex mx_complex_of(PyObject *number) {
    const Py_complex value = ((PyComplexObject *)number)->cval;
    return mx_pair(value.real, value.imag);
}

MX_INLINE PyObject *mx_from_complex(mx_complex z) { return PyComplex_FromDoubles(z.real, z.imag); }

MX_INLINE int mx_is_finite(mx_complex z) { return isfinite(z.real) && isfinite(z.imag); }

MX_INLINE mx_complex mx_times(mx_complex a, mx_complex b) {
    return mx_pair(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real);
}

/* `z ** 2` in Python and in NumPy, which differ in the signs of zeros. */
MX_INLINE mx_complex mx_square_python(mx_complex z) { return mx_times(mx_pair(1, 0), mx_times(z, z)); }
MX_INLINE mx_complex mx_square_numpy(mx_complex z) {
    return z.real == 0 && z.imag == 0 ? mx_pair(0, 0) : mx_times(z, z);
}
