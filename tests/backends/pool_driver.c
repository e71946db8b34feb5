/* Many callers on many helpers, for ThreadSanitizer. `make sanitize` builds and runs it.
 *
 * The parts write to plain memory, so a worker that is used twice at once, or a caller that returns
 * before its helpers have done, is a reported race as well as a wrong count.
 */
#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "mx_limits.h"

enum { CALLERS = 5, JOBS = 400, MOST_PARTS = 300, MOST_WORKERS = 90 };

typedef struct {
    int *runs_of_part, *parts_of_worker, workers;
} tally;

static void inner_part(const void *job, mx_size index, int worker) {
    (void)worker;
    *(int *)job += (int)index;
}

static void part(const void *job, mx_size index, int worker) {
    const tally *tally = job;
    assert(0 <= worker && worker < tally->workers);
    tally->parts_of_worker[worker]++;
    if (index % 7 == 0) sched_yield(); /* Or on few cores the caller would do it all. */
    mx_parallel(inner_part, &tally->runs_of_part[index], 2, 2);
}

static void *call(void *number) {
    unsigned seed = (unsigned)(uintptr_t)number;
    bool is_alone = seed == 0;
    long helped = 0;
    if (is_alone) mx_work_alone();
    for (int job = 0; job < JOBS; job++) {
        int runs_of_part[MOST_PARTS] = {0}, parts_of_worker[MOST_WORKERS] = {0}, done = 0;
        int count = rand_r(&seed) % MOST_PARTS, workers = 2 + rand_r(&seed) % (MOST_WORKERS - 1);
        mx_parallel(part, &(tally){runs_of_part, parts_of_worker, workers}, count, workers);
        for (int i = 0; i < MOST_PARTS; i++) assert(runs_of_part[i] == (i < count));
        for (int i = 0; i < workers; i++) done += parts_of_worker[i];
        assert(done == count);
        helped += count - parts_of_worker[0];
        if (job % 8 == 0) usleep(rand_r(&seed) % 2000); /* About when the helpers fall asleep. */
    }
    assert(is_alone ? helped == 0 : helped > 0);
    return NULL;
}

int main(void) {
    pthread_t callers[CALLERS];
    for (uintptr_t i = 0; i < CALLERS; i++) pthread_create(&callers[i], NULL, call, (void *)i);
    for (int i = 0; i < CALLERS; i++) pthread_join(callers[i], NULL);
    call((void *)CALLERS);
    return 0;
}
