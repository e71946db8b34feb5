/* A pool of threads that help whichever threads call kernels.
 *
 * A job's workers form a tree under its caller. Each offers the job to a few helpers, works, and
 * then withdraws those offers. So a job disturbs only as many helpers as it asks for, no word of
 * memory is fought over by more than a few threads, and starting takes the logarithm of their number.
 *
 * Each worker has a run of the job's parts to itself, so that successive layers find their data in
 * the same core's cache, and then takes from the others' runs. So nobody waits for a helper that is
 * asleep or has another caller's job, only for one to finish a part.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "mx_limits.h"

enum {
    MOST_THREADS = 256,
    BRANCHES = 4,
    CYCLES_PER_WORKER = 12000, /* Less is not worth moving to another core's cache. */
    SPIN_NANOSECONDS = 300000, /* Longer than Python takes between two kernels. */
    ACCEPTED = 1,              /* Added to an offer by the helper, for as long as it works. */
};

typedef struct {
    _Alignas(128) _Atomic mx_size next;
    mx_size end;
} run;

typedef struct {
    mx_task *task;
    const void *job;
    int workers;
    run *runs;
} team;

/* helpers[i] is worker i of any team that it joins. */
static struct helper {
    _Alignas(128) atomic_uintptr_t offer; /* A team's address, or 0. */
    atomic_bool started, asleep;
    pthread_mutex_t lock;
    pthread_cond_t roused;
} helpers[MOST_THREADS];

static atomic_int chosen_count, default_count, quota = MOST_THREADS;
static _Thread_local bool is_alone, is_in_part;

static long setting(const char *name, long otherwise) {
    const char *text = getenv(name);
    long value = text ? strtol(text, NULL, 10) : 0;
    return value > 0 ? value : otherwise;
}

static long least(long a, long b) { return a < b ? a : b; }

static int bounded(long count) { return count < 1 ? 1 : (int)least(count, MOST_THREADS); }

static long usable_cores(void) {
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    cpu_set_t allowed[8]; /* The call fails unless there is room for every processor. */
    if (!sched_getaffinity(0, sizeof allowed, allowed)) cores = CPU_COUNT_S(sizeof allowed, allowed);
#endif
    return least(cores, quota);
}

void mx_use_quota(int cores) {
    quota = cores;
    default_count = 0;
}

void mx_work_alone(void) { is_alone = true; }

void mx_use_threads(int count) {
    if (!is_alone) chosen_count = bounded(count); /* Or to restore its 1 would limit everyone. */
}

int mx_threads(void) {
    if (is_alone) return 1;
    if (chosen_count) return chosen_count;
    int count = default_count;
    if (!count) {
        long wanted = setting("OMP_NUM_THREADS", usable_cores());
        default_count = count = bounded(least(wanted, setting("MXNET_OMP_MAX_THREADS", wanted)));
    }
    return count;
}

/* By this name threadpoolctl tells our library from others that are called `kernels`. */
__attribute__((visibility("default"))) const char mxfront_thread_pool = 0;

int mx_workers_for(double cycles) {
    double worthwhile = cycles / CYCLES_PER_WORKER;
    if (worthwhile < 2) return 1;
    int threads = mx_threads();
    return worthwhile < threads ? (int)worthwhile : threads;
}

static void pause_briefly(unsigned turn) {
    if (turn % 256 == 255) sched_yield(); /* The thread that we wait for may need this core. */
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void *help(void *self);

static void start(struct helper *helper) {
    sigset_t all, before; /* Signals are for the program's own threads. */
    pthread_t thread;
    pthread_mutex_init(&helper->lock, NULL);
    pthread_cond_init(&helper->roused, NULL);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    /* If the system has no thread to spare, the others do this one's share. */
    if (!pthread_create(&thread, NULL, help, helper)) pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void offer(struct helper *helper, const team *team) {
    uintptr_t none = 0;
    if (!atomic_compare_exchange_strong(&helper->offer, &none, (uintptr_t)team)) return;
    if (!helper->started && !atomic_exchange(&helper->started, true)) start(helper);
    if (helper->asleep && atomic_exchange(&helper->asleep, false)) {
        pthread_mutex_lock(&helper->lock); /* Once it is ours, the helper is waiting or awake. */
        pthread_mutex_unlock(&helper->lock);
        pthread_cond_signal(&helper->roused);
    }
}

static void withdraw(struct helper *helper, const team *team) {
    uintptr_t ours = (uintptr_t)team, found = helper->offer;
    if (found == ours && atomic_compare_exchange_strong(&helper->offer, &found, 0)) return;
    for (unsigned turn = 0; helper->offer == ours + ACCEPTED; turn++) pause_briefly(turn);
}

/* Return when all parts are taken, and those of this worker and the ones below it are done. */
static void work(const team *team, int worker) {
    int workers = team->workers, first = worker * BRANCHES + 1;
    int end = (int)least(first + BRANCHES, workers);
    for (int below = first; below < end; below++) offer(&helpers[below], team);
    for (int i = 0; i < workers; i++) {
        run *from = &team->runs[(worker + i) % workers];
        for (mx_size index; from->next < from->end && (index = from->next++) < from->end;)
            team->task(team->job, index, worker);
    }
    for (int below = first; below < end; below++) withdraw(&helpers[below], team);
}

/* Return when there is an offer, or was one lately: more are likely to follow. */
static void await_offer(struct helper *self) {
    int64_t deadline = now() + SPIN_NANOSECONDS;
    for (unsigned turn = 1; turn % 64 || now() < deadline; turn++) {
        if (self->offer) return;
        pause_briefly(turn);
    }
    pthread_mutex_lock(&self->lock);
    self->asleep = true;
    while (self->asleep && !self->offer) pthread_cond_wait(&self->roused, &self->lock);
    self->asleep = false;
    pthread_mutex_unlock(&self->lock);
}

static void *help(void *argument) {
    struct helper *self = argument;
    is_in_part = true;
    for (;;) {
        await_offer(self);
        uintptr_t offer = self->offer;
        if (offer && atomic_compare_exchange_strong(&self->offer, &offer, offer + ACCEPTED)) {
            work((const team *)offer, (int)(self - helpers));
            self->offer = 0;
        }
    }
    return NULL;
}

static void forget_helpers(void) {
    memset(helpers, 0, sizeof helpers);
    default_count = 0; /* A child is often given cores of its own. */
}

__attribute__((constructor)) static void survive_forks(void) {
    pthread_atfork(NULL, NULL, forget_helpers);
}

void mx_parallel(mx_task *task, const void *job, mx_size count, int workers) {
    workers = bounded(least(workers, count));
    if (workers < 2 || is_in_part || is_alone) {
        for (mx_size index = 0; index < count; index++) task(job, index, 0);
        return;
    }
    run runs[workers];
    for (int i = 0; i < workers; i++) {
        atomic_init(&runs[i].next, count * i / workers);
        runs[i].end = count * (i + 1) / workers;
    }
    is_in_part = true;
    work(&(team){task, job, workers, runs}, 0);
    is_in_part = false;
}
