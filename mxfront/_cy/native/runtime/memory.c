/* An allocator that keeps the blocks released last. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "mx_runtime.h"

enum {
    HEADER = 64,  /* It holds the block's size, and keeps the alignment. */
    MOST_BLOCKS = 256,
    MOST_BYTES = 256 << 20,
    HUGE_PAGE = 2 << 20,
};

#if defined(__SANITIZE_ADDRESS__)
#define LEAST_KEPT \
    SIZE_MAX /* A block that is reused, or larger than asked for, would hide faults. */
#else
#define LEAST_KEPT 4096 /* Below this, malloc does as well. */
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t *kept[MOST_BLOCKS]; /* Oldest first. */
static int kept_count;
static size_t kept_bytes;

static void acquire(void) { pthread_mutex_lock(&lock); }
static void relinquish(void) { pthread_mutex_unlock(&lock); }

__attribute__((constructor)) static void survive_forks(void) {
    pthread_atfork(acquire, relinquish, relinquish);
}

static size_t *take(int position) {
    size_t *block = kept[position];
    memmove(kept + position, kept + position + 1, (--kept_count - position) * sizeof *kept);
    kept_bytes -= *block;
    return block;
}

static size_t *reuse(size_t bytes) {
    size_t *block = NULL;
    acquire();
    for (int i = kept_count - 1; i >= 0 && !block; i--)
        if (*kept[i] >= bytes && *kept[i] - bytes <= bytes / 4) block = take(i);
    relinquish();
    return block;
}

static size_t *fresh(size_t bytes) {
    void *block;
    bool huge = bytes >= HUGE_PAGE;
    if (bytes > PTRDIFF_MAX || posix_memalign(&block, huge ? HUGE_PAGE : HEADER, HEADER + bytes))
        return NULL;
#ifdef MADV_HUGEPAGE
    if (huge) madvise(block, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
    *(size_t *)block = bytes;
    return block;
}

void *mx_allocate(size_t bytes) {
    size_t *block = bytes >= LEAST_KEPT ? reuse(bytes) : NULL;
    if (!block) block = fresh(bytes);
    return block ? (char *)block + HEADER : NULL;
}

void mx_release(void *memory) {
    if (!memory) return;
    size_t *block = (size_t *)((char *)memory - HEADER);
    if (*block < LEAST_KEPT || *block > MOST_BYTES) {
        free(block);
        return;
    }
    acquire();
    while (kept_count == MOST_BLOCKS || kept_bytes + *block > MOST_BYTES) free(take(0));
    kept[kept_count++] = block;
    kept_bytes += *block;
    relinquish();
}

size_t mx_free_kept(void) {
    acquire();
    size_t bytes = kept_bytes;
    while (kept_count) free(take(kept_count - 1));
    relinquish();
#ifdef __GLIBC__
    malloc_trim(0); /* Or it would keep most of them in turn. */
#endif
    return bytes;
}
