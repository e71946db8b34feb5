/* An allocator that keeps released memory, since a fresh page costs more than most work on it.
 *
 * Blocks are cut from large mappings, and free neighbours merge, so what one layer leaves serves
 * a layer of any other size. Taking a block and giving one back each take constant time.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mx_runtime.h"

enum {
    HEADER = 64,
    /* Equal offsets within it keep a loop's stores from seeming to clash with its next loads. */
    UNIT = 4096,
    LEAST_MAPPING = 64 << 20,
    AMPLE_MAPPING = 1 << 30,
    USUALLY_KEPT = 256 << 20,
    BINS_PER_DOUBLING = 4,
    BINS = 64 * BINS_PER_DOUBLING,
    MOST_TRIES = 8, /* In the bin whose blocks may be too small. */
};

#if defined(__SANITIZE_ADDRESS__)
#define LEAST_OWN SIZE_MAX /* A block that is reused, or larger than asked for, would hide faults. */
#else
#define LEAST_OWN (4 * UNIT) /* Below this, malloc does as well. */
#endif

typedef struct block {
    size_t size;            /* With the header. 0: the block is malloc's. */
    size_t before;          /* The size of the block before it in its mapping, or 0. */
    size_t touched;         /* Of a free block: no page beyond so many bytes takes any memory. */
    struct block *next;     /* Of a free block: in its bin, where the latest comes first. */
    struct block **pointer; /* What points to it there. NULL: it is in use. */
    bool is_last;           /* In its mapping. */
} block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static block *bins[BINS];
static uint64_t filled[BINS / 64]; /* A bit for each bin. It is cleared when found to be wrong. */
static size_t mapped, kept, reserved;

static void acquire(void) { pthread_mutex_lock(&lock); }
static void relinquish(void) { pthread_mutex_unlock(&lock); }

__attribute__((constructor)) static void survive_forks(void) {
    pthread_atfork(acquire, relinquish, relinquish);
}

static size_t rounded_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }
static block *beside(block *b, ptrdiff_t bytes) { return (block *)((char *)b + bytes); }

static int bin_of(size_t size) {
    int doublings = 63 - __builtin_clzll(size);
    return doublings * BINS_PER_DOUBLING + (size >> (doublings - 2)) % BINS_PER_DOUBLING;
}

static void resize(block *b, size_t size, bool is_last) {
    b->size = size, b->is_last = is_last;
    if (!is_last) beside(b, size)->before = size;
}

static void put(block *b) {
    int bin = bin_of(b->size);
    b->next = bins[bin], b->pointer = bins + bin;
    if (b->next) b->next->pointer = &b->next;
    bins[bin] = b;
    filled[bin / 64] |= UINT64_C(1) << bin % 64;
    kept += b->touched;
}

static block *take(block *b) {
    *b->pointer = b->next;
    if (b->next) b->next->pointer = b->pointer;
    b->pointer = NULL;
    kept -= b->touched;
    return b;
}

/* Take a free block that is large enough, and among the smallest such. */
static block *fitting(size_t size) {
    int bin = bin_of(size), tries = 0;
    for (block *b = bins[bin]; b && tries++ < MOST_TRIES; b = b->next)
        if (b->size >= size) return take(b);
    for (bin++; bin < BINS;) {
        uint64_t later = filled[bin / 64] >> bin % 64;
        bin += later ? __builtin_ctzll(later) : 64 - bin % 64;
        if (later && bins[bin]) return take(bins[bin]);
        if (later) filled[bin / 64] &= ~(UINT64_C(1) << bin % 64);
    }
    return NULL;
}

static block *mapping(size_t size) {
    block *b = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (b == MAP_FAILED) return NULL;
#ifdef MADV_HUGEPAGE
    madvise(b, size, MADV_HUGEPAGE);
#endif
    *b = (block){.size = size, .is_last = true};
    mapped += size;
    return b;
}

/* Mappings grow, so that there are few whose ends go to waste. */
static block *fresh(size_t size) {
    size_t ample = mapped < AMPLE_MAPPING / 4 ? LEAST_MAPPING + 4 * mapped : AMPLE_MAPPING;
    block *b = size < ample ? mapping(ample) : NULL;
    return b ? b : mapping(size);
}

/* Give pages back to the system, from the ends of the largest blocks, until `most` are kept. */
static void trim(size_t most) {
    size_t page = sysconf(_SC_PAGESIZE);
    for (int bin = BINS - 1; bin >= 0; bin--)
        for (block *b = bins[bin], *next; b && (kept > most || !most); b = next) {
            next = b->next;
            size_t left = b->touched > kept - most ? b->touched - (kept - most) : 0;
            if (!left && !b->before && b->is_last) {
                mapped -= take(b)->size;
                munmap(b, b->size);
                continue;
            }
            uintptr_t start = rounded_up((uintptr_t)b + (left ? left : HEADER), page);
            uintptr_t stop = ((uintptr_t)b + b->size) / page * page;
            if (b->touched && start < stop) madvise((void *)start, stop - start, MADV_DONTNEED);
            kept -= b->touched - left;
            b->touched = left;
        }
}

static void keep_within_bounds(void) {
    if (kept > USUALLY_KEPT + reserved) trim(USUALLY_KEPT / 8 * 7 + reserved);
}

void *mx_allocate(size_t bytes) {
    if (bytes > PTRDIFF_MAX) return NULL;
    if (bytes < LEAST_OWN) {
        void *memory;
        if (posix_memalign(&memory, HEADER, HEADER + bytes)) return NULL;
        ((block *)memory)->size = 0;
        return beside(memory, HEADER);
    }
    size_t size = rounded_up(HEADER + bytes, UNIT);
    acquire();
    block *b = fitting(size);
    if (!b) b = fresh(size);
    if (b && b->size > size) {
        block *rest = beside(b, size);
        resize(rest, b->size - size, b->is_last);
        resize(b, size, false);
        rest->touched = b->touched > size ? b->touched - size : 0;
        put(rest);
    }
    relinquish();
    return b ? beside(b, HEADER) : NULL;
}

static block *merged(block *first, block *second) {
    first->touched = first->size + second->touched;
    resize(first, first->size + second->size, second->is_last);
    return first;
}

void mx_release(void *memory) {
    if (!memory) return;
    block *b = beside(memory, -HEADER);
    if (!b->size) {
        free(b);
        return;
    }
    acquire();
    b->touched = b->size;
    if (!b->is_last && beside(b, b->size)->pointer) b = merged(b, take(beside(b, b->size)));
    if (b->before && beside(b, -b->before)->pointer) b = merged(take(beside(b, -b->before)), b);
    put(b);
    keep_within_bounds();
    relinquish();
}

void mx_reserve(ptrdiff_t bytes) {
    acquire();
    reserved += bytes;
    keep_within_bounds();
    relinquish();
}

size_t mx_free_kept(void) {
    acquire();
    size_t bytes = kept;
    trim(0);
    relinquish();
    return bytes;
}
