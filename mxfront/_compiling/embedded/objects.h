/* Globals, attributes and methods, with a cache at each place that looks one up.
 *
 * The interpreter has such caches, so without them compiled code would be the slower. They read the
 * layout of Python 3.11's objects; under any other, every look-up takes the general way.
 */
#include <structmember.h>

#define MX_CACHES (PY_VERSION_HEX >> 16 == 0x030B)

#if MX_CACHES
#define Py_BUILD_CORE
#include <internal/pycore_dict.h>
#undef Py_BUILD_CORE
#endif

typedef struct {
    uint64_t version;  /* Of the class or the dicts, when the rest was found. */
    Py_ssize_t place;  /* Among an instance's values, or -1. */
    Py_ssize_t offset; /* Of a slot, or 0. */
    Py_ssize_t names;  /* How many the instances had, none of which hid a method; or -1. */
    PyObject *found;   /* Borrowed. */
} mx_cache;

#define MX_CACHED(function, ...) ({ static mx_cache cache; function(&cache, __VA_ARGS__); })

/* A borrowed global or builtin, or NULL. */
MX_INLINE PyObject *mx_find_at(mx_cache *cache, PyObject *own, PyObject *others, PyObject *name) {
#if MX_CACHES /* A version only ever grows. */
    const uint64_t version =
        ((PyDictObject *)own)->ma_version_tag + ((PyDictObject *)others)->ma_version_tag;
    if (!mx_rarely(cache->version != version)) return cache->found;
    cache->version = version;
#endif
    cache->found = PyDict_GetItem(own, name);
    return cache->found ? cache->found : (cache->found = PyDict_GetItem(others, name));
}

MX_INLINE PyObject *mx_or(PyObject *found, PyObject *otherwise) {
    return Py_NewRef(found ? found : otherwise);
}

#define mx_find(own, others, name, absent) mx_or(MX_CACHED(mx_find_at, own, others, name), absent)

#if MX_CACHES

/* An instance's values, while it has them in place of a dict. Its class lists their names. */
MX_INLINE PyDictValues *mx_values(PyObject *owner) { return ((PyDictValues **)owner)[-4]; }

MX_INLINE Py_ssize_t mx_names(PyTypeObject *type) {
    return ((PyHeapTypeObject *)type)->ht_cached_keys->dk_nentries;
}

/* Note where the instances of a class keep an attribute, or which function it is. */
static __attribute__((unused)) void mx_learn(mx_cache *cache, PyTypeObject *type, PyObject *name) {
    PyObject *found = _PyType_Lookup(type, name);
    PyDictKeysObject *keys = NULL;
    *cache = (mx_cache){type->tp_version_tag, -1, 0, -1, NULL};
    if (!PyType_HasFeature(type, Py_TPFLAGS_VALID_VERSION_TAG)) return;
    if (type->tp_getattro != PyObject_GenericGetAttr) return;
    if (PyType_HasFeature(type, Py_TPFLAGS_MANAGED_DICT))
        keys = ((PyHeapTypeObject *)type)->ht_cached_keys;
    Py_ssize_t place = keys ? keys->dk_nentries : 0;
    while (--place >= 0 && PyUnicode_Compare(DK_UNICODE_ENTRIES(keys)[place].me_key, name)) {}
    if (!found) {
        cache->place = place;
        if (keys && place < 0 && keys->dk_usable > 1) cache->version = 0; /* It may yet get one. */
    } else if (Py_IS_TYPE(found, &PyMemberDescr_Type)) {
        const PyMemberDef *member = ((PyMemberDescrObject *)found)->d_member;
        const int is_slot = member->type == T_OBJECT_EX && !member->flags;
        if (is_slot && PyType_IsSubtype(type, PyDescr_TYPE(found))) cache->offset = member->offset;
    } else if (PyType_HasFeature(Py_TYPE(found), Py_TPFLAGS_METHOD_DESCRIPTOR)) {
        if (keys ? place < 0 : !type->tp_dictoffset) cache->found = found;
        if (keys) cache->names = keys->dk_nentries;
    }
}

MX_INLINE void mx_refresh(mx_cache *cache, PyObject *owner, PyObject *name) {
    if (mx_rarely(cache->version != Py_TYPE(owner)->tp_version_tag || !cache->version))
        mx_learn(cache, Py_TYPE(owner), name);
}

/* Where an attribute is stored, if it has a value and nothing else decides. */
MX_INLINE PyObject **mx_stored(mx_cache *cache, PyObject *owner, PyObject *name) {
    mx_refresh(cache, owner, name);
    PyObject **place = cache->offset ? (PyObject **)((char *)owner + cache->offset) : NULL;
    if (cache->place >= 0 && mx_values(owner)) place = &mx_values(owner)->values[cache->place];
    return place && *place ? place : NULL;
}

/* The borrowed function that calling an attribute would call with the owner, or NULL. */
MX_INLINE PyObject *mx_method_at(mx_cache *cache, PyObject *owner, PyObject *name) {
    mx_refresh(cache, owner, name);
    if (!cache->found || cache->names < 0) return cache->found;
    if (mx_rarely(cache->names != mx_names(Py_TYPE(owner)))) mx_learn(cache, Py_TYPE(owner), name);
    return mx_values(owner) ? cache->found : NULL;
}

#else
#define mx_stored(cache, owner, name) ((PyObject **)NULL)
MX_INLINE PyObject *mx_method_at(mx_cache *cache, PyObject *owner, PyObject *name) { return NULL; }
#endif

MX_INLINE PyObject *mx_get_at(mx_cache *cache, PyObject *owner, PyObject *name) {
    PyObject **place = mx_stored(cache, owner, name);
    return place ? Py_NewRef(*place) : PyObject_GetAttr(owner, name);
}

MX_INLINE int mx_set_at(mx_cache *cache, PyObject *owner, PyObject *name, PyObject *value) {
    PyObject **place = mx_stored(cache, owner, name);
    if (!place || Py_TYPE(owner)->tp_setattro != PyObject_GenericSetAttr)
        return PyObject_SetAttr(owner, name, value);
    Py_SETREF(*place, Py_NewRef(value));
    return 0;
}

/* Calls a method of `given[0]`, or a function of that module, with the others. */
MX_INLINE PyObject *mx_call_at(mx_cache *caches, PyObject *name, PyObject **given, size_t count) {
    const int is_module = PyModule_CheckExact(given[0]);
    PyObject *names = is_module ? PyModule_GetDict(given[0]) : NULL;
    PyObject *function =
        names ? mx_find_at(&caches[1], names, names, name) : mx_method_at(caches, given[0], name);
    if (!function) return PyObject_VectorcallMethod(name, given, count, NULL);
    Py_INCREF(function);
    PyObject *result = PyObject_Vectorcall(function, given + is_module, count - is_module, NULL);
    Py_DECREF(function);
    return result;
}

#define mx_get(owner, name) MX_CACHED(mx_get_at, owner, name)
#define mx_set(owner, name, value) MX_CACHED(mx_set_at, owner, name, value)
#define mx_is_method(owner, name, function) (MX_CACHED(mx_method_at, owner, name) == (function))
#define mx_call_method(name, ...) ({                            \
    static mx_cache caches[2];                                  \
    PyObject *given[] = {__VA_ARGS__};                          \
    mx_call_at(caches, name, given, Py_ARRAY_LENGTH(given));    \
})

/* Whether an attribute is a stored value. If it is an integer, C code may compute it instead. */
static __attribute__((unused)) int mx_is_plain(PyObject *owner, PyObject *name, int is_integer) {
    if (Py_TYPE(owner)->tp_getattro != PyObject_GenericGetAttr) return 0;
    PyObject *found = _PyType_Lookup(Py_TYPE(owner), name);
    if (!found || !Py_TYPE(found)->tp_descr_get) return 1;
    return Py_IS_TYPE(found, &PyMemberDescr_Type) ||
           !strcmp(Py_TYPE(found)->tp_name, "_collections._tuplegetter") ||
           (is_integer && Py_IS_TYPE(found, &PyGetSetDescr_Type));
}

/* `*text += more`, in place if both are strings and nothing else has the first. */
MX_INLINE int mx_extend(PyObject **text, PyObject *more) {
    if (PyUnicode_CheckExact(*text) && PyUnicode_CheckExact(more) && *text != more) {
        PyUnicode_Append(text, more);
        if (*text) return 0;
        *text = Py_NewRef(Py_None);
        return -1;
    }
    PyObject *sum = PyNumber_InPlaceAdd(*text, more);
    if (sum) Py_SETREF(*text, sum);
    return sum ? 0 : -1;
}
#define mx_add_to(variable, more) mx_extend(&(variable), more)
