/* A sampling profiler for Linux that sees both native code and Python, without ptrace.
 *
 * Each watched thread has a timer. Its signal handler reads the thread's Python and native stacks,
 * and adds the time since the last sample to that path of a call tree, which `_tree.py` describes.
 * What the paths mean is decided later, in Python.
 *
 * The handler may interrupt anything, malloc and a half-built frame included. So it allocates
 * nothing, never waits, keeps copies of names instead of references, and survives a bad pointer
 * by giving the sample up.
 */

#define PY_SSIZE_T_CLEAN
#define Py_BUILD_CORE_MODULE
#include <Python.h>
#if PY_VERSION_HEX >= 0x030E0000
#include <internal/pycore_interpframe.h>
#else
#include <internal/pycore_frame.h>
#endif

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

#include "native/tree.h" /* First, since the other two fill its `sample`. */

#include "native/native_stack.h"
#include "native/python_stack.h"

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

/* Not SIGPROF or SIGALRM, which the program may want. */
#define SAMPLE_SIGNAL (SIGRTMIN + 7)

/* In nanoseconds. */
enum { LONG_CALL = 30000, LATE_SIGNAL = 150000, WORK_KEPT = 50000000 };

/* Shared by all of a program's processes: the time during which some worker was at work. */
typedef struct {
    _Atomic int64_t total, until;
} Work;

typedef struct {
    int64_t wall, cpu, queued; /* The last is time spent waiting for a processor. */
    long sleeps, preemptions;
} Clocks;

typedef struct {
    timer_t timer, probe_timer;
    bool is_main;
    Clocks last;
    Node *blocked; /* The last sample, if it fell in a wait, */
    Step blocked_in; /* and its line of Python. */
    int64_t waited; /* There, without any worker at work as far as is known. */
    int64_t work_seen, work_unspent;
    /* The last sample, if it fell in a native call that may turn out to be long. */
    Node *node;
    int64_t weight;
    uint64_t fingerprint;
    uintptr_t registers[17];
} Watch;

static Py_buffer work;
static long interval;
static pthread_key_t watch_key;
static atomic_bool running;
static atomic_flag sampling = ATOMIC_FLAG_INIT; /* Guards the tables and `sample`. */

/* Taking a sample */

static void on_fault(int Py_UNUSED(number)) {
    if (pthread_equal(pthread_self(), sample.thread))
        siglongjmp(sample.escape, 1);
    /* Another thread's fault recurs when this returns, and soon finds its own handler back. */
}

static bool attempt(bool (*read)(PyThreadState *)) {
    if (sigsetjmp(sample.escape, 0))
        return false;
    PyThreadState *state = PyGILState_GetThisThreadState();
    return state && read(state);
}

static bool read_everything(void) {
    sample.python_depth = sample.native_depth = sample.frames_unwound = 0;
    sample.is_in_runtime = sample.is_in_call = sample.is_prolonged = false;
    sample.is_unlocked = !PyGILState_Check();
    if (!attempt(read_python_stack))
        return false;
    attempt(read_native_stack); /* As far as it goes. */
    sample.is_in_call = sample.is_in_call && !sample.is_unlocked && attempt(read_fingerprint);
    return attempt(find_node); /* This faults if the disk is full. */
}

static bool read_fingerprint_again(void) { return PyGILState_Check() && attempt(read_fingerprint); }

/* The fault handlers are borrowed for just this long, so the program's own keep working. */
static bool safely(bool (*read)(void)) {
    struct sigaction guard = {.sa_handler = on_fault, .sa_flags = SA_NODEFER}, segv, bus;
    sample.thread = pthread_self();
    sigaction(SIGSEGV, &guard, &segv);
    sigaction(SIGBUS, &guard, &bus);
    bool complete = read();
    sigaction(SIGBUS, &bus, NULL);
    sigaction(SIGSEGV, &segv, NULL);
    return complete;
}

static int64_t now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* Return the second of the file's numbers, or 0 if the system does not keep them. */
static int64_t time_queued(void) {
    char text[64] = {0};
    int file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    const char *space = length > 0 ? strchr(text, ' ') : NULL;
    return space ? strtoll(space, NULL, 10) : 0;
}

static Clocks read_clocks(Clocks last) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    bool has_switched = usage.ru_nvcsw != last.sleeps || usage.ru_nivcsw != last.preemptions;
    return (Clocks){now(CLOCK_MONOTONIC), now(CLOCK_THREAD_CPUTIME_ID),
                    has_switched ? time_queued() : last.queued, usage.ru_nvcsw, usage.ru_nivcsw};
}

/* Take the workers' time off the main thread's wait, for which it stands. */
static void offset_wait(Watch *watch) {
    int64_t total = ((Work *)work.buf)->total;
    int64_t unspent = watch->work_unspent + total - watch->work_seen;
    int64_t spent = Py_MIN(watch->waited, unspent);
    if (spent)
        watch->blocked->idle -= spent;
    watch->waited -= spent;
    watch->work_seen = total;
    /* Workers report late, and threads take turns, so a little is kept for the next wait. */
    watch->work_unspent = Py_MIN(unspent - spent, WORK_KEPT);
}

/* Report that this worker ran, or was ready to, for part of the time between two readings. Workers
 * may have taken turns, so that is placed in the earliest time that no other has claimed. */
static void report_work(Clocks from, Clocks to) {
    Work *shared = work.buf;
    int64_t ready = to.cpu - from.cpu + Py_MAX(0, to.queued - from.queued);
    int64_t until = shared->until, start, end;
    do {
        start = Py_MAX(until, from.wall);
        end = Py_MAX(start, Py_MIN(start + ready, to.wall));
    } while (!atomic_compare_exchange_weak(&shared->until, &until, end));
    shared->total += end - start;
}

/* Record what the main thread waited since the last sample, and return the rest of its time. The
 * queue for a processor is left out, since it depends on what else the machine is doing. */
static int64_t weigh_main(Watch *watch, Node *node, Clocks spent) {
    int64_t unqueued = spent.wall - Py_MAX(0, spent.queued);
    int64_t time = spent.sleeps ? Py_MAX(spent.cpu, unqueued) : spent.cpu;
    Step line = sample.python[0];
    /* Samples wake the thread, which may be held up on its way back to sleep. */
    if (watch->blocked && spent.cpu < interval / 4 && line.symbol == watch->blocked_in.symbol &&
        line.position == watch->blocked_in.position) {
        time = spent.wall;
    } else {
        offset_wait(watch);
        /* Where there was both work and sleep, the moment sampled stands for both. */
        bool is_blocked = spent.sleeps && sample.is_unlocked && sample.is_in_runtime;
        watch->blocked = is_blocked || time - spent.cpu > 2 * interval ? node : NULL;
        watch->blocked_in = line;
        watch->waited = 0;
    }
    if (!watch->blocked)
        return time;
    watch->blocked->idle += time;
    watch->waited += time;
    offset_wait(watch);
    return 0;
}

/* A signal that came while the thread was off the processor finds it where the scheduler likes to
 * stop threads, such as in a system call. That would be a biased sample. */
static bool is_late(Watch *watch, int overruns) {
    struct itimerspec left;
    timer_gettime(watch->timer, &left);
    return overruns || interval - left.it_value.tv_nsec > LATE_SIGNAL;
}

static void probe_soon(Watch *watch) {
    timer_settime(watch->probe_timer, 0, &(struct itimerspec){.it_value = {0, LONG_CALL}}, NULL);
}

/* If a sample is given up, its time goes to the thread's next one. */
static void take_sample(Watch *watch, int overruns, const ucontext_t *context) {
    watch->node = NULL;
    Clocks last = watch->last, clocks = read_clocks(last);
    Clocks spent = {clocks.wall - last.wall, clocks.cpu - last.cpu, clocks.queued - last.queued,
                    clocks.sleeps - last.sleeps, clocks.preemptions - last.preemptions};
    /* If every signal is late, a biased sample is better than none. */
    bool was_stopped =
        watch->is_main && spent.preemptions && !spent.sleeps && spent.cpu < 8 * interval;
    if ((was_stopped && is_late(watch, overruns)) || !safely(read_everything))
        return;
    watch->last = clocks;
    Node *node = sample.node;
    if (!watch->is_main)
        report_work(last, clocks);
    int64_t weight = watch->is_main ? weigh_main(watch, node, spent) : spent.cpu;
    node->samples++;
    node->busy += weight;
    if (sample.is_in_call && sample.is_prolonged) {
        node->prolonged += weight;
    } else if (sample.is_in_call) {
        watch->node = node;
        watch->weight = weight;
        watch->fingerprint = sample.fingerprint;
        memcpy(watch->registers, &context->uc_mcontext, sizeof watch->registers);
        probe_soon(watch);
    }
}

/* A call is long if Python has not moved on since the sample, though the processor has. */
static void probe(Watch *watch, const ucontext_t *context) {
    if (!memcmp(watch->registers, &context->uc_mcontext, sizeof watch->registers)) {
        memset(watch->registers, 0, sizeof watch->registers); /* One more try is enough. */
        probe_soon(watch);
    } else if (safely(read_fingerprint_again) && sample.fingerprint == watch->fingerprint) {
        watch->node->prolonged += watch->weight;
    }
}

static void on_timer(int Py_UNUSED(number), siginfo_t *info, void *context) {
    if (info->si_code != SI_TIMER || atomic_flag_test_and_set(&sampling))
        return;
    int error = errno;
    Watch *watch = running ? pthread_getspecific(watch_key) : NULL;
    bool is_probe = info->si_value.sival_int;
    if (watch && !is_probe)
        take_sample(watch, info->si_overrun, context);
    else if (watch && watch->node)
        probe(watch, context);
    errno = error;
    atomic_flag_clear(&sampling);
}

/* Timers */

static void unwatch(void *pointer) {
    Watch *watch = pointer;
    if (!watch)
        return;
    pthread_setspecific(watch_key, NULL);
    if (!atomic_flag_test_and_set(&sampling)) {
        if (running && !watch->is_main)
            report_work(watch->last, read_clocks(watch->last));
        atomic_flag_clear(&sampling);
    }
    timer_delete(watch->timer);
    timer_delete(watch->probe_timer);
    free(watch);
}

static bool make_timer(clockid_t clock, bool is_probe, timer_t *timer) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    event.sigev_value.sival_int = is_probe;
    event.sigev_notify_thread_id = syscall(SYS_gettid);
    return timer_create(clock, &event, timer) == 0;
}

/* The program's main thread is sampled by the wall clock, and any other only while it runs. */
static bool watch_this_thread(bool is_main) {
    Watch *watch = malloc(sizeof *watch);
    if (!watch)
        return false;
    *watch = (Watch){.is_main = is_main, .last = read_clocks((Clocks){.sleeps = -1})};
    if (!is_main) { /* Its start, like an import, is in no share. */
        Clocks started = watch->last;
        report_work((Clocks){.wall = started.wall - started.cpu - started.queued}, started);
    }
    if (make_timer(is_main ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID, false, &watch->timer)) {
        if (make_timer(CLOCK_MONOTONIC, true, &watch->probe_timer)) {
            pthread_setspecific(watch_key, watch);
            /* A worker may be short-lived. */
            struct itimerspec schedule = {{0, interval}, {0, is_main ? interval : 1}};
            return timer_settime(watch->timer, 0, &schedule, NULL) == 0;
        }
        timer_delete(watch->timer);
    }
    free(watch);
    return false;
}

/* A fork inherits no timers, and no other thread that might be taking a sample. */
static void after_fork(void) {
    running = false;
    pthread_setspecific(watch_key, NULL);
    atomic_flag_clear(&sampling);
}

static _Unwind_Reason_Code pass(struct _Unwind_Context *Py_UNUSED(context), void *Py_UNUSED(data)) {
    return _URC_NO_REASON;
}

/* The module, which _sampler.pyi documents */

static PyObject *stop(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    running = false;
    unwatch(pthread_getspecific(watch_key));
    while (atomic_flag_test_and_set(&sampling)) /* Wait for any handler in another thread. */
        sched_yield();
    atomic_flag_clear(&sampling);
    PyBuffer_Release(&tree);
    PyBuffer_Release(&work);
    Py_RETURN_NONE;
}

static PyObject *start(PyObject *module, PyObject *arguments) {
    int is_main;
    PyObject *names, *folders, *functions;
    Py_DECREF(stop(module, NULL));
    if (!PyArg_ParseTuple(arguments, "w*w*lpO!O!O!", &tree, &work, &interval, &is_main,
                          &PyTuple_Type, &names, &PyTuple_Type, &folders, &PyTuple_Type,
                          &functions))
        return NULL;
    Py_XSETREF(runtime_names, Py_NewRef(names));
    Py_XSETREF(installed_folders, Py_NewRef(folders));
    if (symbol_count)
        memset(symbols, 0, sizeof symbols);
    symbol_count = library_count = builtin_count = 0;
    tree_used = sizeof(Node);
    for (Py_ssize_t i = 0; i < Py_MIN(PyTuple_GET_SIZE(functions), MAX_BUILTINS); i++) {
        PyObject *function = PyTuple_GET_ITEM(functions, i);
        if (PyCFunction_Check(function))
            builtins[builtin_count++] = (uintptr_t)PyCFunction_GET_FUNCTION(function);
        else if (Py_IS_TYPE(function, &PyMethodDescr_Type))
            builtins[builtin_count++] =
                (uintptr_t)((PyMethodDescrObject *)function)->d_method->ml_meth;
    }

    struct sigaction action = {.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART};
    if (sigaction(SAMPLE_SIGNAL, &action, NULL) || !watch_this_thread(is_main))
        return PyErr_SetFromErrno(PyExc_OSError);
    running = true;
    Py_RETURN_NONE;
}

static PyObject *watch_thread(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    /* A thread that gets no timer runs unseen, which is better than not at all. */
    if (running && !pthread_getspecific(watch_key))
        watch_this_thread(false);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"start", start, METH_VARARGS, NULL},
    {"watch_thread", watch_thread, METH_NOARGS, NULL},
    {"stop", stop, METH_NOARGS, NULL},
    {0},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, .m_name = "_sampler", .m_size = -1, .m_methods = methods};

PyMODINIT_FUNC PyInit__sampler(void) {
    _Unwind_Backtrace(pass, NULL); /* Its first use takes locks. */
    if ((errno = pthread_key_create(&watch_key, unwatch)) ||
        (errno = pthread_atfork(NULL, NULL, after_fork)))
        return PyErr_SetFromErrno(PyExc_OSError);
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddIntConstant(module, "SIGNAL", SAMPLE_SIGNAL))
        Py_CLEAR(module);
    return module;
}
