# Part of `numeric`: a compact tape for the doubles that vary in one run of a program.
#
# Such a number has a place in a list of links, each with its operands' places and its slopes. So
# has an element of an array that the journal visits. The ordinary tape hears of them only when the
# journal is flushed, before anything else can look at those arrays. Until then, one that was off
# the tape has the entry of a constant. `array_api/_journal.py` has the nodes' backward step.

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.limits cimport INT_MAX

from mxfront._core.accel import dispatch

cdef tuple CONSTANT = dispatch.CONSTANT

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


cdef Array grown(Array memory, Py_ssize_t size):
    """Return so many bytes, which begin with those of `memory`. Large blocks get reused."""
    cdef Array larger = new_result(None, UINT8, 1, &size, size, NULL)
    if memory is not None:
        memcpy(larger.data, memory.data, memory.count)
    return larger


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
        self.memory = grown(self.memory, room * sizeof(Link))
        self.items, self.room = <Link*>self.memory.data, room
        return 0

    cdef inline int add(self, int first, int second, double by_first, double by_second) except 0:
        """Return the place of a new number."""
        if self.count >= self.room:
            self.grow()
        self.items[self.count] = Link(first, second, by_first, by_second)
        self.count += 1
        return self.count - 1


@cython.final
@cython.no_gc
@cython.freelist(64)
cdef class Visit:
    """The elements of an array that a program has touched, and their places, until a flush."""

    cdef Array base
    cdef int** pages  # Each element's place, or 0. NULL if the array is left to the ordinary tape.
    cdef Touch* touches
    cdef Array memory
    cdef Py_ssize_t room
    cdef bint is_written
    cdef readonly Py_ssize_t count, size
    cdef readonly tuple entry
    cdef tuple shape
    cdef object context

    def __dealloc__(self):
        self.drop_pages()

    cdef void drop_pages(self) noexcept:
        for page in range(0 if self.pages == NULL else (self.size >> PAGE_BITS) + 1):
            if self.pages[page] != NULL:
                PyMem_Free(self.pages[page])
        PyMem_Free(self.pages)
        self.pages = NULL

    cdef inline int* slot(self, Py_ssize_t position) except NULL:
        if <size_t>position >= <size_t>self.size:
            raise ValueError("no gradient flows through a view that reaches beyond its base")
        cdef int** page = &self.pages[position >> PAGE_BITS]
        if page[0] == NULL:
            page[0] = <int*>zeroed(min(self.size, <Py_ssize_t>PAGE), sizeof(int))
        return page[0] + (position & (PAGE - 1))

    cdef int touch(self, Py_ssize_t position, int place) except 0:
        if self.count == self.room:
            room = min(4 * self.room + 8, self.size)
            self.memory = grown(self.memory, room * sizeof(Touch))
            self.touches, self.room = <Touch*>self.memory.data, room
        self.touches[self.count] = Touch(position, place, place)
        self.count += 1
        return place

    cdef inline bint read(self, Links links, const char* element, Value* value) except False:
        cdef Py_ssize_t position = <const double*>element - <double*>self.base.data
        cdef int* slot = self.slot(position)
        if not slot[0]:
            slot[0] = self.touch(position, links.add(FIXED, FIXED, 0, 0))
        value.tag, value.it.real, value.place = VARYING, (<const double*>element)[0], slot[0]
        return True

    cdef inline bint write(self, char* element, const Value* value) except False:
        cdef Py_ssize_t position = <double*>element - <double*>self.base.data
        cdef int* slot = self.slot(position)
        if not slot[0]:
            self.touch(position, FIXED)
        slot[0], (<double*>element)[0], self.is_written = value.place, value.it.real, True
        return True

    cdef inline bint is_idle(self) noexcept:
        """Say whether nothing can come of it: its array was off the tape, and is dropped."""
        return self.entry is CONSTANT and references(<PyObject*>self.base) == 1

    cdef Array end(self):
        """Note where each element has got to, and return the array."""
        for index in range(self.count if self.is_written else 0):
            self.touches[index].after = self.slot(self.touches[index].position)[0]
        self.drop_pages()
        base, self.base = self.base, None
        self.shape, self.context = base.shape, base._context
        return base

    def zeros(self):
        """Return zeros like its array."""
        cdef Py_ssize_t dims[MAX_RANK]
        for axis in range(len(self.shape)):
            dims[axis] = self.shape[axis]
        cdef Array zeros = new_result(self.context, FLOAT64, len(self.shape), dims, self.size, NULL)
        memset(zeros.data, 0, self.size * sizeof(double))
        return zeros


@cython.final
cdef class Journal:
    """What one run has done with single numbers, and how much of that the tape has heard of."""

    cdef Links links
    cdef object context
    cdef dict visits  # Those in progress, by their arrays' ids.
    cdef Py_ssize_t most_visits  # Before the idle ones are dropped.
    cdef PyObject* recent[RECENT]
    cdef list ended  # The visits that no node has yet.
    cdef tuple last  # The second output of the last node, which has the links before `told`.
    cdef int told

    def __cinit__(self):
        self.links, self.visits, self.ended = Links(), {}, []
        self.last, self.told, self.most_visits = CONSTANT, self.links.count, 32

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

    cdef inline PyObject* visit_to_write(self, PyObject* array) except? NULL:
        """Like `visit_to`, for a write that follows at once. The array may be off the tape."""
        if (<Array>array)._readonly or (<Array>array).code != FLOAT64:
            return NULL
        if not near_tape(<Array>array):
            base = <Array>array if (<Array>array)._base is None else (<Array>array)._base
            if not self.can_visit(base):
                return NULL
            base.entry = CONSTANT
            base._edition += 1
        cdef PyObject* visit = self.visit_to(array)
        if visit == NULL:
            return NULL
        if not (<Visit>visit).is_written and (<Visit>visit).entry is not CONSTANT:
            if (<Node>(<Visit>visit).entry[0]).operation is None:
                return NULL  # It has a gradient attached.
        before_brief_write((<Array>array)._storage)
        return visit

    cdef inline bint can_visit(self, Array base) except -1:
        if self.context is None:
            self.context = base._context
        is_here = base._context is self.context or base._context == self.context
        return is_here and base.code == FLOAT64 and base.contiguous

    cdef PyObject* find(self, Array base) except NULL:
        key = <size_t><PyObject*>base
        cdef Visit visit = self.visits.get(key)
        if visit is None:
            if len(self.visits) >= self.most_visits:
                self.drop_idle()
            visit = self.visits[key] = Visit.__new__(Visit)
            visit.base, visit.entry, visit.size = base, base.entry, base.count
            if self.can_visit(base) and (
                base.entry is CONSTANT or (is_recorded(base) and policy.is_varying(base.entry))
            ):
                visit.pages = <int**>zeroed((base.count >> PAGE_BITS) + 1, sizeof(int*))
        for index in range(RECENT - 1, 0, -1):
            self.recent[index] = self.recent[index - 1]
        self.recent[0] = <PyObject*>visit
        return <PyObject*>visit

    cdef int drop_idle(self) except -1:
        memset(self.recent, 0, sizeof(self.recent))
        self.visits = {key: it for key, it in self.visits.items() if not (<Visit>it).is_idle()}
        self.most_visits = 2 * len(self.visits) + 32
        return 0

    cdef int box(self, Value* value) except -1:
        """Replace a varying number by an array without axes."""
        cdef Array element = new_in(dialect, self.context, FLOAT64, 0, NULL)
        (<Visit>self.visit_to_write(<PyObject*>element)).write(element.data, value)
        return unbox(element, value)

    cdef int flush(self) except -1:
        """End the visits, and give each array that was written to its new place on the tape."""
        cdef Visit visit
        if not self.visits:
            return 0
        self.drop_idle()
        cdef list visits = [visit for visit in self.visits.values() if visit.count]
        self.visits.clear()
        self.ended += [visit for visit in visits if visit.entry is not CONSTANT]
        for visit in visits:
            base = visit.end()
            if visit.is_written:
                base.entry = self.tell(visit)
                base._edition += 1
        return 0

    cdef tuple tell(self, Visit written):
        """Return an array's entry after a visit, at a new node that has all that is untold."""
        inputs = (self.last, written.entry, *[(<Visit>visit).entry for visit in self.ended])
        plan = policy.journal_plan(len(inputs))
        stretch = self.links, self.told, self.links.count, self.ended, written
        node = Node(plan.operation, inputs, None, None, (plan, [stretch]))
        self.last, self.told, self.ended = (node, 1), self.links.count, []
        return node, 0


@cython.final
cdef class Sweep:
    """The gradient at each of some links' places, in one backward pass."""

    cdef Links links
    cdef Array memory
    cdef double* gradients

    def __cinit__(self, Links links not None):
        self.links, self.memory = links, grown(None, links.count * sizeof(double))
        self.gradients = <double*>memset(self.memory.data, 0, self.memory.count)

    def take(self, Visit visit not None, Array gradient not None, bint clears):
        """Add the gradients of the touched elements after a visit, and perhaps clear them there."""
        cdef double* elements = doubles_of(gradient, visit.size)
        for touch in visit.touches[:visit.count]:
            self.gradients[touch.after] += elements[touch.position]
            if clears:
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
