/* Unwinding the native stack, and telling whose library each frame is in. Part of _sampler.c. */

enum { MAX_LIBRARIES = 1024, MAX_BUILTINS = 256, WHOLE_STACK_EVERY = 16 };

typedef struct {
    uintptr_t start, end, base;
    uint32_t symbol;
    enum { RUNTIME, INSTALLED, USERS } owner;
} Library;

static Library libraries[MAX_LIBRARIES];
static uintptr_t builtins[MAX_BUILTINS];
static int library_count, builtin_count;
static PyObject *runtime_names, *installed_folders; /* Tuples of bytes. */
static bool has_users_library;

static bool starts_with_any(const char *text, PyObject *prefixes) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(prefixes); i++) {
        PyObject *prefix = PyTuple_GET_ITEM(prefixes, i);
        if (!strncmp(text, PyBytes_AS_STRING(prefix), PyBytes_GET_SIZE(prefix)))
            return true;
    }
    return false;
}

static int add_if_it_holds(struct dl_phdr_info *object, size_t Py_UNUSED(size), void *address) {
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || (uintptr_t)address - start >= segment->p_memsz)
            continue;
        const char *file = object->dlpi_name, *slash = strrchr(file, '/');
        Library library = {start, start + segment->p_memsz, object->dlpi_addr, 0, RUNTIME};
        if (slash && !starts_with_any(slash + 1, runtime_names)) {
            library.symbol = intern((Text){file, strlen(file), 1}, (Text){0}, LIBRARY_LINE);
            library.owner = starts_with_any(file, installed_folders) ? INSTALLED : USERS;
        }
        has_users_library |= library.owner == USERS;
        libraries[library_count++] = library;
        return true;
    }
    return false;
}

/* Return NULL for code that was made at run time. */
static Library *library_at(uintptr_t address) {
    for (int i = 0; i < library_count; i++)
        if (libraries[i].start <= address && address < libraries[i].end)
            return &libraries[i];
    bool is_found =
        library_count < MAX_LIBRARIES && dl_iterate_phdr(add_if_it_holds, (void *)address);
    return is_found ? &libraries[library_count - 1] : NULL;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *Py_UNUSED(unused)) {
    int interrupted;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted), stack = _Unwind_GetCFA(context);
    if (!sample.frames_unwound && !interrupted)
        return _URC_NO_REASON; /* Still within the handler. */
    /* Between the Python frames only the user's own libraries matter, and most have none. */
    bool is_inner = stack <= sample.python[0].stack;
    if (!address || ++sample.frames_unwound > MAX_NATIVE_DEPTH || !(is_inner || sample.is_whole))
        return _URC_END_OF_STACK;
    address -= !interrupted; /* From after a call to within it. */
    Library *library = library_at(address);
    if (is_inner && sample.frames_unwound > 1) /* The first may be the interpreter's loop. */
        sample.is_in_call = true;
    if (library && !library->symbol) {
        sample.is_in_runtime |= sample.frames_unwound == 1;
        for (int i = 0; is_inner && i < builtin_count; i++)
            sample.is_prolonged |= builtins[i] == _Unwind_GetRegionStart(context);
        return _URC_NO_REASON;
    }
    Step *next = &sample.native[sample.native_depth];
    if (library && library->owner == USERS) {
        *next = (Step){library->symbol, address - library->base, stack};
        sample.native_depth++;
    } else if (is_inner) {
        uint32_t symbol = library ? library->symbol : intern((Text){0}, (Text){0}, LIBRARY_LINE);
        *next = (Step){symbol, 0, stack};
        sample.native_depth += symbol && !(sample.native_depth && next[-1].symbol == symbol);
    }
    /* Without the GIL this is a kernel, perhaps in assembly that cannot be unwound. */
    return sample.is_unlocked && !has_users_library ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static bool read_native_stack(PyThreadState *Py_UNUSED(state)) {
    sample.is_whole = has_users_library || sample.count++ % WHOLE_STACK_EVERY == 0;
    _Unwind_Backtrace(visit, NULL);
    return true;
}
