/* Limits on the pool's threads that only the program above the kernels can know. */
#ifndef MX_LIMITS_H
#define MX_LIMITS_H

#include "mx_runtime.h"

/* Use no more than so many cores by default, however many the process may run on. */
void mx_use_quota(int cores);
/* From now on, the kernels that this thread calls run on it alone. */
void mx_work_alone(void);

#endif
