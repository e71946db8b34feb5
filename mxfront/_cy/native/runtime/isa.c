/* Which build of the kernels runs. */
#include "mx_integer.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

static mx_isa ceiling = MX_AVX512;
static bool best_has_dots;

mx_isa mx_best_isa(void) {
#if defined(__x86_64__) && defined(MX_SEVERAL_ISAS)
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw"))
        return MX_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return MX_AVX2;
#endif
    return MX_BASELINE;
}

mx_isa mx_current_isa(void) {
    mx_isa best = mx_best_isa();
    return best < ceiling ? best : ceiling;
}

void mx_use_isa(mx_isa isa) { ceiling = isa; }

/* Only once, since in a virtual machine `cpuid` takes microseconds. */
__attribute__((constructor)) static void find_dots(void) {
#if defined(__x86_64__)
    unsigned eax = 0, ebx, ecx, edx;
    __builtin_cpu_init();
    __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx);
    if (mx_best_isa() == MX_AVX512) best_has_dots = __builtin_cpu_supports("avx512vnni");
    if (mx_best_isa() == MX_AVX2) best_has_dots = eax >> 4 & 1; /* AVX-VNNI */
#elif defined(__ARM_FEATURE_DOTPROD)
    best_has_dots = true;
#elif defined(HWCAP_ASIMDDP)
    best_has_dots = getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#endif
}

bool mx_has_dots(void) { return best_has_dots && mx_current_isa() == mx_best_isa(); }
