# Part of `numeric`: a compact tape for the doubles that vary in one run of a program.
#
# Such a number has a place in a list of links, each with its operands' places and its slopes. The
# ordinary tape hears of them only when the journal is flushed, before anything else can look at an
# array or needs a number as an object. `array_api/_journal.py` has the backward step of the nodes.

from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from libc.limits cimport INT_MAX

from mxfront._core.accel import dispatch

cdef enum:
    FIXED = 1  # The place of every constant. 0 is no place.
    PAGE_BITS = 10
    PAGE = 1 << PAGE_BITS
    RECENT = 8  # The visits that are found without a dict.


cdef struct Link:
    int first, second
    double by_first, by_second


cdef struct Touch:
    Py_ssize_t position
    int before, after  # An element's places when its visit begins and ends.


cdef void* resized(void* memory, Py_ssize_t size) except NULL:
    memory = PyMem_Realloc(memory, size + 1)
    if memory == NULL:
        raise MemoryError
    return memory


cdef void* zeroed(Py_ssize_t count, Py_ssize_t size) except NULL:
    cdef void* memory = PyMem_Calloc(count, size)
    if memory == NULL:
        raise MemoryError
    return memory


@cython.final
@cython.no_gc
cdef class Links:
    """The steps of a journal, which outlive it on the tape."""

    cdef Link* items
    cdef int count, room
    cdef Array memory

    def __cinit__(self):
        self.count = FIXED + 1

    cdef int grow(self) except -1:
        if self.room > INT_MAX // 4:
            raise MemoryError(f"cannot record more than {self.room:,} steps on elements")
        cdef int room = max(4 * self.room, 64)
        cdef Py_ssize_t size = room * sizeof(Link) // sizeof(double)
        cdef Array memory = new_result(None, FLOAT64, 1, &size, size, NULL)
        if self.room:
            memcpy(memory.data, self.items, self.count * sizeof(Link))
        self.memory, self.items, self.room = memory, <Link*>memory.data, room
        return 0

    cdef inline int add(self, int first, int second, double by_first, double by_second) except 0:
        """Return the place of a new number."""
        if self.count >= self.room:
            self.grow()
        self.items[self.count] = Link(first, second, by_first, by_second)
        self.count += 1
        return self.count - 1


@cython.final
cdef class Visit:
    """The elements of an array that a program has touched, and their places, until a flush."""

    cdef Array base
    cdef int** pages  # Each element's place, or 0. NULL if the array is left to the ordinary tape.
    cdef Touch* touches
    cdef Py_ssize_t room
    cdef bint is_written
    cdef readonly Py_ssize_t count, size
    cdef readonly tuple entry, shape
    cdef readonly object context

    def __dealloc__(self):
        self.drop_pages()
        PyMem_Free(self.touches)

    cdef void drop_pages(self) noexcept:
        for page in range(0 if self.pages == NULL else (self.size >> PAGE_BITS) + 1):
            if self.pages[page] != NULL:
                PyMem_Free(self.pages[page])
        PyMem_Free(self.pages)
        self.pages = NULL

    cdef inline int* slot(self, Py_ssize_t position) except NULL:
        cdef int** page = &self.pages[position >> PAGE_BITS]
        if page[0] == NULL:
            page[0] = <int*>zeroed(min(self.size, <Py_ssize_t>PAGE), sizeof(int))
        return page[0] + (position & (PAGE - 1))

    cdef int touch(self, Py_ssize_t position, int place) except 0:
        if self.count == self.room:
            self.touches = <Touch*>resized(self.touches, (2 * self.room + 2) * sizeof(Touch))
            self.room = 2 * self.room + 2
        self.touches[self.count] = Touch(position, place, place)
        self.count += 1
        return place

    cdef Array end(self):
        """Note where each element has got to, and return the array."""
        for index in range(self.count if self.is_written else 0):
            self.touches[index].after = self.slot(self.touches[index].position)[0]
        self.drop_pages()
        base, self.base = self.base, None
        return base


@cython.final
cdef class Journal:
    """What one run has done with single numbers, and how much of that the tape has heard of."""

    cdef Links links
    cdef object context
    cdef dict visits  # Those in progress, by their arrays' ids.
    cdef PyObject* recent[RECENT]
    cdef list ended  # The visits that no node has yet.
    cdef tuple last  # The second output of the last node, which has the links before `told`.
    cdef int told

    def __cinit__(self):
        self.links, self.visits, self.ended = Links(), {}, []
        self.last, self.told = dispatch.CONSTANT, self.links.count

    cdef inline PyObject* visit_to(self, PyObject* array) except? NULL:
        """Return the visit that has the elements of an array near the tape, or NULL."""
        cdef PyObject* base = <PyObject*>(<Array>array)._base
        cdef PyObject* visit
        if (<Array>array).code != FLOAT64:
            return NULL
        if base == <PyObject*>None:
            base = array
        elif (<Array>array)._edition == (<Array>base)._edition and not is_recorded(<Array>array):
            return NULL  # It was made while nothing was recorded.
        for index in range(RECENT):
            visit = self.recent[index]
            if visit != NULL and <PyObject*>(<Visit>visit).base == base:
                break
        else:
            visit = self.find(<Array>base)
        return visit if (<Visit>visit).pages != NULL else NULL

    cdef PyObject* find(self, Array base) except NULL:
        cdef Visit visit = self.visits.get(id(base))
        if visit is None:
            visit = self.visits[id(base)] = Visit.__new__(Visit)
            visit.base, visit.entry, visit.context = base, base.entry, base._context
            visit.size, visit.shape = base.count, base.shape
            self.context = self.context or base._context
            if base.code == FLOAT64 and base.contiguous and base._context is self.context:
                if is_recorded(base) and policy.is_varying(base.entry):
                    visit.pages = <int**>zeroed((base.count >> PAGE_BITS) + 1, sizeof(int*))
        for index in range(RECENT - 1, 0, -1):
            self.recent[index] = self.recent[index - 1]
        self.recent[0] = <PyObject*>visit
        return <PyObject*>visit

    cdef inline bint read(self, PyObject* array, const char* element, Value* value) except -1:
        """Give a value an element of an array near the tape, or return False."""
        cdef PyObject* visit = self.visit_to(array)
        if visit == NULL:
            return False
        cdef Py_ssize_t position = <const double*>element - <double*>(<Visit>visit).base.data
        cdef int* slot = (<Visit>visit).slot(position)
        if not slot[0]:
            slot[0] = (<Visit>visit).touch(position, self.links.add(FIXED, FIXED, 0, 0))
        value.tag, value.it.real, value.place = VARYING, (<const double*>element)[0], slot[0]
        return True

    cdef inline bint write(self, PyObject* array, char* element, const Value* value) except -1:
        """Write a value to an element of an array near the tape, or return False."""
        cdef PyObject* visit = self.visit_to(array)
        if visit == NULL or (<Array>array)._readonly:
            return False
        if not (<Visit>visit).is_written and (<Node>(<Visit>visit).entry[0]).operation is None:
            return False  # It has a gradient attached.
        cdef Py_ssize_t position = <double*>element - <double*>(<Visit>visit).base.data
        cdef int* slot = (<Visit>visit).slot(position)
        before_brief_write((<Array>array)._storage)
        if not slot[0]:
            (<Visit>visit).touch(position, FIXED)
        slot[0], (<double*>element)[0] = value.place, value.it.real
        (<Visit>visit).is_written = True
        return True

    cdef int flush(self) except -1:
        """End the visits, and give each array that was written to its new place on the tape."""
        if not self.visits:
            return 0
        cdef list visits = [visit for visit in self.visits.values() if (<Visit>visit).count]
        memset(self.recent, 0, sizeof(self.recent))
        self.visits.clear()
        self.ended += visits
        for visit in visits:
            base = (<Visit>visit).end()
            if (<Visit>visit).is_written:
                base.entry = self.tell(visit)
                base._edition += 1
        return 0

    cdef int box(self, Value* value) except -1:
        """After a flush, replace a varying number by an array on the tape."""
        cdef Array element = new_in(dialect, self.context, FLOAT64, 0, NULL)
        (<double*>element.data)[0], element.entry = value.it.real, self.tell(value.place)
        return unbox(element, value)

    cdef tuple tell(self, result):
        """Return the entry of a place, or of a visit's array, at a node with all that is untold."""
        inputs = [self.last, *[(<Visit>visit).entry for visit in self.ended]]
        if type(result) is Visit:
            inputs.append((<Visit>result).entry)
        plan = policy.journal_plan(len(inputs))
        stretch = self.links, self.told, self.links.count, self.ended, result
        node = Node(plan.operation, tuple(inputs), None, None, (plan, [stretch]))
        self.last, self.told, self.ended = (node, 1), self.links.count, []
        return node, 0


@cython.final
cdef class Sweep:
    """The gradient at each of some links' places, in one backward pass."""

    cdef Links links
    cdef Array memory
    cdef double* gradients

    def __cinit__(self, Links links not None):
        cdef Py_ssize_t count = links.count
        self.links, self.memory = links, new_result(None, FLOAT64, 1, &count, count, NULL)
        self.gradients = <double*>memset(self.memory.data, 0, count * sizeof(double))

    def seed(self, int place, Array gradient not None):
        """Add a number's gradient."""
        self.gradients[place] += doubles_of(gradient, 1)[0]

    def take(self, Visit visit not None, Array gradient not None):
        """Move the gradients of the touched elements out of their array's, after a visit."""
        cdef double* elements = doubles_of(gradient, visit.size)
        for touch in visit.touches[:visit.count]:
            self.gradients[touch.after] += elements[touch.position]
            elements[touch.position] = 0

    def run(self, int start, int stop):
        """Pass the gradients of some places on. A zero is none, so it makes no NaN."""
        cdef double* gradients = self.gradients
        cdef const Link* links = self.links.items
        for place in range(stop - 1, start - 1, -1):
            gradient = gradients[place]
            if gradient != 0:
                gradients[links[place].first] += gradient * links[place].by_first
                gradients[links[place].second] += gradient * links[place].by_second

    def reaches(self, Visit visit not None):
        """Say whether any element that a visit has read has a gradient."""
        for touch in visit.touches[:visit.count]:
            if touch.before != FIXED and self.gradients[touch.before] != 0:
                return True
        return False

    def give(self, Visit visit not None, Array gradient not None):
        """Add the gradients of the elements that were read to their array's, before a visit."""
        cdef double* elements = doubles_of(gradient, visit.size)
        for touch in visit.touches[:visit.count]:
            if touch.before != FIXED:
                elements[touch.position] += self.gradients[touch.before]


cdef double* doubles_of(Array gradient, Py_ssize_t count) except NULL:
    if gradient.code != FLOAT64 or gradient.count != count or not gradient.contiguous:
        raise ValueError(f"expected {count} contiguous doubles as a gradient")
    return <double*>gradient.data
