/* The sample being taken, and the call tree that it goes into. Part of _sampler.c. */

enum {
    MAX_PYTHON_DEPTH = 1024, /* The innermost frames are kept. */
    MAX_NATIVE_DEPTH = 128,
    MAX_SYMBOLS = 1 << 16,
    SYMBOL_SLOTS = 2 * MAX_SYMBOLS,
    LIBRARY_LINE = -1,
};

typedef struct {
    uint32_t length;
    int32_t line;
    Py_UCS4 text[];
} Symbol;

typedef struct {
    uint32_t symbol, position, first_child, next_sibling;
    int64_t samples, busy, prolonged, idle;
} Node;

typedef struct {
    uint32_t symbol, position;
    uintptr_t stack; /* Where on the C stack it runs. */
} Step;

typedef struct {
    const void *data;
    Py_ssize_t length;
    int width;
} Text;

static Py_buffer tree;
static size_t tree_used;
static struct {
    uint64_t hash;
    uint32_t symbol;
} symbols[SYMBOL_SLOTS];
static int symbol_count;

static struct {
    pthread_t thread;
    sigjmp_buf escape;
    Step python[MAX_PYTHON_DEPTH], native[MAX_NATIVE_DEPTH]; /* Both innermost first. */
    int python_depth, native_depth, frames_unwound;
    Node *node;
    unsigned count;
    uint64_t fingerprint;
    bool is_whole, is_unlocked, is_in_runtime, is_in_call, is_prolonged;
} sample;

static void *at(uint32_t offset) { return (char *)tree.buf + offset; }

/* Return the offset of new zeroed bytes, or 0 if there is no room. */
static uint32_t allocate(size_t size) {
    size = _Py_SIZE_ROUND_UP(size, sizeof(int64_t));
    if (size > tree.len - tree_used)
        return 0;
    tree_used += size;
    return tree_used - size;
}

static uint64_t mixed(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15u;
    return hash ^ (hash >> 32);
}

static uint64_t hashed(uint64_t hash, Text text) {
    const unsigned char *next = text.data, *end = next + text.length * text.width;
    for (uint64_t word; end - next >= 8; next += 8) {
        memcpy(&word, next, 8);
        hash = mixed(hash, word);
    }
    while (next < end)
        hash = mixed(hash, *next++);
    return mixed(hash, text.length);
}

/* Return the symbol's offset, or 0 if there is no room. Addresses get reused, so names identify. */
static uint32_t intern(Text file, Text name, int line) {
    uint64_t hash = hashed(hashed(mixed(0, line), file), name);
    size_t slot = hash % SYMBOL_SLOTS;
    for (; symbols[slot].symbol; slot = (slot + 1) % SYMBOL_SLOTS)
        if (symbols[slot].hash == hash)
            return symbols[slot].symbol;
    size_t length = file.length + 1 + name.length;
    uint32_t offset =
        symbol_count < MAX_SYMBOLS ? allocate(sizeof(Symbol) + length * sizeof(Py_UCS4)) : 0;
    if (!offset)
        return 0;
    Symbol *symbol = at(offset);
    symbol->length = length;
    symbol->line = line;
    for (Py_ssize_t i = 0; i < file.length; i++)
        symbol->text[i] = PyUnicode_READ(file.width, file.data, i);
    for (Py_ssize_t i = 0; i < name.length; i++)
        symbol->text[file.length + 1 + i] = PyUnicode_READ(name.width, name.data, i);
    symbol_count++;
    symbols[slot].hash = hash;
    return symbols[slot].symbol = offset;
}

static Node *child_of(Node *parent, Step step) {
    if (!parent)
        return NULL;
    for (uint32_t offset = parent->first_child; offset;) {
        Node *child = at(offset);
        if (child->symbol == step.symbol && child->position == step.position)
            return child;
        offset = child->next_sibling;
    }
    uint32_t offset = allocate(sizeof(Node));
    if (!offset)
        return NULL;
    *(Node *)at(offset) = (Node){step.symbol, step.position, 0, parent->first_child};
    return at(parent->first_child = offset);
}

/* Find the end of the sample's path, which is the root if there is no room. */
static bool find_node(PyThreadState *Py_UNUSED(state)) {
    Node *node = at(0);
    for (int python = sample.python_depth, native = sample.native_depth; python || native;) {
        bool is_native = !python || (native && sample.native[native - 1].stack >
                                                   sample.python[python - 1].stack);
        node = child_of(node, is_native ? sample.native[--native] : sample.python[--python]);
    }
    if (sample.is_unlocked)
        node = child_of(node, (Step){0});
    sample.node = node ? node : at(0);
    return true;
}
