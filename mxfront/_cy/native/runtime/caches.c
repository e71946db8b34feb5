/* The sizes of the caches, as Linux lists them. Elsewhere they are those of a modest processor. */
#include <stdio.h>

#include "mx_caches.h"

mx_caches mx_cache = {32 << 8, 512 << 8};

#define LISTED(index) "/sys/devices/system/cpu/cpu0/cache/index" #index "/size"

/* A larger cache than `most` KiB is shared by several cores, or is a virtual machine's fiction. */
static void read_size(mx_size *floats, const char *path, long least, long most) {
    FILE *file = fopen(path, "re");
    long size;
    if (!file) return;
    if (fscanf(file, "%8ldK", &size) == 1 && size >= least)
        *floats = (size < most ? size : most) * 1024 / sizeof(float);
    fclose(file);
}

__attribute__((constructor)) static void read_sizes(void) {
    read_size(&mx_cache.first, LISTED(0), 16, 128);
    read_size(&mx_cache.second, LISTED(2), 128, 2048);
}
