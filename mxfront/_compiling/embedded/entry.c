/* Follows Cython's C, whose entry point was renamed. It asks loader.py before the module runs. */

static int (*mx_run_compiled)(PyObject *);

static int mx_run(PyObject *module) {
    PyObject *scope = Py_BuildValue("{sO}", "module", module);
    if (!scope) return -1;
    PyObject *result = PyRun_String(MX_LOADER, Py_file_input, scope, scope);
    int is_current = result && PyDict_GetItemString(scope, "is_current") == Py_True;
    int status = result ? 0 : -1;
    Py_XDECREF(result);
    Py_DECREF(scope);
    return is_current ? mx_run_compiled(module) : status;
}

PyMODINIT_FUNC MX_ENTRY(void) {
    PyModuleDef *definition = (PyModuleDef *)mx_cython_entry();
    for (PyModuleDef_Slot *slot = definition->m_slots; slot->slot; slot++)
        if (slot->slot == Py_mod_exec && !mx_run_compiled) {
            mx_run_compiled = (int (*)(PyObject *))slot->value;
            slot->value = (void *)mx_run;
        }
    return (PyObject *)definition;
}
