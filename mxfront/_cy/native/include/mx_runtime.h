/* mxfront's kernels: what they all share. Plain C11 and POSIX threads, with no Python.
 *
 * A kernel takes one struct, and returns MX_OK or MX_NO_MEMORY. Its arrays are dense unless the
 * struct gives strides, which count elements. Any thread may call any kernel at any time.
 */
#ifndef MX_RUNTIME_H
#define MX_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>

typedef ptrdiff_t mx_size;

enum { MX_OK, MX_NO_MEMORY };

/* Instruction sets. The baseline is SSE2 on x86-64, and NEON on Arm. */
typedef enum { MX_BASELINE, MX_AVX2, MX_AVX512 } mx_isa;

mx_isa mx_best_isa(void);
mx_isa mx_current_isa(void);
/* Use a lesser set than the best. Weights that were packed before are no longer valid. */
void mx_use_isa(mx_isa isa);

/* By default OMP_NUM_THREADS or else the usable cores, up to MXNET_OMP_MAX_THREADS. */
int mx_threads(void);
void mx_use_threads(int count);

/* One part of a job. No two parts run at once with the same `worker`, which is below the number
 * of workers given to `mx_parallel`, so it may select scratch memory. */
typedef void mx_task(const void *job, mx_size index, int worker);

/* The number of threads worth waking for work that takes one of them so many cycles. */
int mx_workers_for(double cycles);
/* Run parts 0 to count - 1. Within a part it is a loop. Any worker may take any part, or none. */
void mx_parallel(mx_task *task, const void *job, mx_size count, int workers);

/* Memory on a 64-byte boundary, or NULL. Released blocks are kept for a while, since a fresh page
 * costs more than most kernels' work on it, and the latest are still in the processor's cache. */
void *mx_allocate(size_t bytes);
void mx_release(void *block);
/* Keep so many bytes more than is usual, or fewer again. */
void mx_reserve(ptrdiff_t bytes);
/* Give the kept blocks back to the system, and return how many bytes they held. */
size_t mx_free_kept(void);

#endif
