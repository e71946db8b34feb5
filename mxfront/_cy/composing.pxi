# Part of `attributes`: the usual call on symbols, with inputs by position and attributes by name.

cdef object symbol_type = None, scopes = None, namers = None
cdef object general_call = None, set_initializers = None


def install_symbols(given):
    """Receive `Symbol`, the stacks `scopes` and `namers`, `general_call` and `set_initializers`."""
    global symbol_type, scopes, namers, general_call, set_initializers
    symbol_type, scopes, namers = given.Symbol, given.scopes, given.namers
    general_call, set_initializers = given.general_call, given.set_initializers


def compose(op, hint, tuple args not None, dict kwargs not None):
    """Return the symbol of a new node, as `mx.sym` does. `kwargs` is used up."""
    cdef list inputs = usual_inputs(op, args, kwargs)
    if inputs is None:
        return general_call(op, hint, args, kwargs)
    name = kwargs.pop("name", None)
    if op.counts_inputs:
        kwargs.setdefault("num_args", len(args))
    scope = scopes.entered[-1]
    if scope._attr:
        kwargs.update(scope.get(None))
    operation = bind(op, kwargs)
    name = namers.entered[-1].get(name, hint)
    cdef Py_ssize_t arity = operation.arity, output
    cdef dict initialized = operation.initialized_text
    if len(inputs) != arity:
        for role in operation.declared_inputs[len(inputs):]:
            text = initialized.get(role) or operation.text
            inputs.append((new_node(None, (), f"{name}_{role}" if name else role, text), 0))
        if len(inputs) != arity:
            operation.input_names(len(inputs))
    for entry in inputs[:len(args)] if initialized else ():
        if (<Node?>entry[0]).operation is None:
            set_initializers(operation, inputs)
            break
    node = new_node(operation, tuple(inputs), name, None)
    heads = tuple([(node, output) for output in range(<Py_ssize_t>operation.num_visible)])
    return (type(args[0]) if args else symbol_type)(heads)


cdef list usual_inputs(op, tuple args, dict kwargs):
    """Return the entries that a call has as its inputs, or None if it is not the usual call."""
    cdef list inputs = []
    cdef tuple heads, roles = tuple(op.inputs)
    if len(roles) > 0 if op.variadic else len(args) > len(roles):
        return None
    for arg in args:
        if not isinstance(arg, symbol_type):
            return None
        heads = tuple(arg._heads)
        if len(heads) != 1:
            return None
        inputs.append(heads[0])
    if kwargs and ("attr" in kwargs or "out" in kwargs):
        return None
    for role in roles if kwargs else ():
        if role in kwargs:
            return None
    for value in kwargs.values():
        if PyObject_TypeCheck(value, <PyTypeObject*>symbol_type):
            return None
    return inputs
