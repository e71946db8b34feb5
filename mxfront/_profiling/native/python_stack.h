/* Reading the interpreter's frames, in each version's layout. Part of _sampler.c. */

enum {
    MAX_NAME = 1024,
    MAX_VARIABLES = 256,
    BIG_INTEGER_DIGITS = 16, /* Of 30 bits each. */
};

static _PyInterpreterFrame *innermost_frame(PyThreadState *state) {
#if PY_VERSION_HEX >= 0x030D0000
    return state->current_frame;
#else
    return state->cframe->current_frame;
#endif
}

/* Return the frame's code, or NULL for the marker that the interpreter keeps on the C stack. */
static PyObject *code_of(_PyInterpreterFrame *frame) {
#if PY_VERSION_HEX >= 0x030E0000
    return frame->owner >= FRAME_OWNED_BY_INTERPRETER
               ? NULL
               : PyStackRef_AsPyObjectBorrow(frame->f_executable);
#elif PY_VERSION_HEX >= 0x030D0000
    return frame->owner == FRAME_OWNED_BY_CSTACK ? NULL : frame->f_executable;
#elif PY_VERSION_HEX >= 0x030C0000
    return frame->owner == FRAME_OWNED_BY_CSTACK ? NULL : (PyObject *)frame->f_code;
#else
    return (PyObject *)frame->f_code;
#endif
}

static Text text_of(PyObject *string) {
    return (Text){PyUnicode_DATA(string), Py_MIN(PyUnicode_GET_LENGTH(string), MAX_NAME),
                  PyUnicode_KIND(string)};
}

static uint32_t symbol_of(PyCodeObject *code) {
    return intern(text_of(code->co_filename), text_of(code->co_qualname), code->co_firstlineno);
}

/* Return the code of a call that is binding its arguments or freeing its variables, if one is. Its
 * frame is then in no chain, but lies after the last frame on the thread's data stack. */
static PyObject *code_in_transit(PyThreadState *state) {
    _PyInterpreterFrame *frame = innermost_frame(state);
    for (int count = 0; frame && frame->owner != FRAME_OWNED_BY_THREAD; frame = frame->previous)
        if (++count > MAX_PYTHON_DEPTH)
            return NULL;
    if (!frame || !state->datastack_chunk || (PyObject **)frame < state->datastack_chunk->data)
        return NULL;
    PyCodeObject *caller = (PyCodeObject *)code_of(frame);
    PyObject **end = (PyObject **)frame + FRAME_SPECIALS_SIZE;
    end += caller->co_nlocalsplus + caller->co_stacksize;
    PyObject *code = end < state->datastack_top ? code_of((_PyInterpreterFrame *)end) : NULL;
    return code && PyCode_Check(code) && Py_REFCNT(code) ? code : NULL;
}

static bool read_python_stack(PyThreadState *state) {
#if PY_VERSION_HEX < 0x030C0000
    _PyCFrame *loop = state->cframe;
#endif
    int placed = 0; /* The steps before this one have their place on the C stack. */
    PyCodeObject *callee = (PyCodeObject *)code_in_transit(state);
    if (callee) {
        sample.python[0] = (Step){symbol_of(callee), callee->co_firstlineno, UINTPTR_MAX};
        sample.python_depth = sample.python[0].symbol != 0;
    }
    _PyInterpreterFrame *frame = innermost_frame(state);
    /* Counted, since stale links may form a cycle. */
    for (int count = 1; frame && count < MAX_PYTHON_DEPTH; count++, frame = frame->previous) {
        PyCodeObject *code = (PyCodeObject *)code_of(frame);
        uintptr_t stack = code ? 0 : (uintptr_t)frame;
        if (code) {
            if (!PyCode_Check(code) || Py_REFCNT(code) == 0)
                return false;
            Step *next = &sample.python[sample.python_depth];
            uint32_t symbol = symbol_of(code);
            /* With the lines of recursive calls, few samples would share a path. */
            bool recurs = sample.python_depth && next[-1].symbol == symbol;
            int offset = _PyInterpreterFrame_LASTI(frame) * (int)sizeof(_Py_CODEUNIT);
            int line = recurs ? 0 : PyCode_Addr2Line(code, offset);
            *next = (Step){symbol, Py_MAX(line, 0), UINTPTR_MAX};
            sample.python_depth += symbol != 0;
#if PY_VERSION_HEX < 0x030C0000
            if (frame->is_entry && loop) {
                stack = (uintptr_t)loop;
                loop = loop->previous;
            }
#endif
        }
        while (stack && placed < sample.python_depth)
            sample.python[placed++].stack = stack;
    }
    return sample.python_depth > 0;
}

static void note_variable(PyObject *value) {
    sample.fingerprint = mixed(sample.fingerprint, (uintptr_t)value);
    if (!value)
        return;
    /* A loop's numbers take turns at a few addresses. */
    if (PyFloat_CheckExact(value)) {
        sample.fingerprint =
            hashed(sample.fingerprint, (Text){&((PyFloatObject *)value)->ob_fval, 1, 8});
    } else if (PyLong_CheckExact(value)) {
#if PY_VERSION_HEX >= 0x030C0000
        _PyLongValue *number = &((PyLongObject *)value)->long_value;
        size_t digits = number->lv_tag >> 3;
#else
        PyLongObject *number = (PyLongObject *)value;
        size_t digits = Py_ABS(Py_SIZE(value));
#endif
        sample.fingerprint = mixed(sample.fingerprint, digits ? number->ob_digit[0] : 0);
        sample.is_prolonged |= digits > BIG_INTEGER_DIGITS;
    }
}

/* Hash what changes as soon as Python moves on: the instruction and the variables, of the
 * innermost frame and of its caller. This needs the GIL. */
static bool read_fingerprint(PyThreadState *state) {
    sample.fingerprint = 0;
    _PyInterpreterFrame *frame = innermost_frame(state);
    for (int count = 0; frame && count < 2; count++, frame = frame->previous) {
        PyCodeObject *code = (PyCodeObject *)code_of(frame);
        if (!code)
            continue;
        bool was_prolonged = sample.is_prolonged;
        sample.fingerprint =
            mixed(sample.fingerprint, (uintptr_t)code + _PyInterpreterFrame_LASTI(frame));
        for (int i = 0; i < Py_MIN(code->co_nlocalsplus, MAX_VARIABLES); i++) {
            uintptr_t slot; /* Newer Pythons keep a tag in its low bits. */
            memcpy(&slot, &frame->localsplus[i], sizeof slot);
            note_variable((PyObject *)(slot & ~(uintptr_t)3));
        }
        PyObject *names = code->co_flags & CO_OPTIMIZED ? NULL : frame->f_locals, *value;
        if (names && PyDict_CheckExact(names))
            for (Py_ssize_t i = 0; i < MAX_VARIABLES && PyDict_Next(names, &i, NULL, &value);)
                note_variable(value);
        if (count) /* The caller's big integers are not at work. */
            sample.is_prolonged = was_prolonged;
    }
    return true;
}
