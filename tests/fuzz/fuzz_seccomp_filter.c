/* The input is a filter, which the sampler reads before the kernel has checked it. */
#include "arch/abi.h"
#include "tests/unit/support/seccomp_oracle.h"

#include <glib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sock_fprog filter = {.len = MIN(size / sizeof *filter.filter, BPF_MAXINSNS)};
    filter.filter = g_memdup2(data, filter.len * sizeof *filter.filter);
    for (int number = 0; number < 3; number++) {
        const uint64_t first = number * 8;
        const struct seccomp_data call = {number, OWN_AUDIT_ARCH, .args = {first, size}};
        enum verdict real, foreseen = worst_verdict(&filter, number, number ? &first : NULL);
        if (seccomp_run(&filter, &call, &real) && real > foreseen)
            abort();
    }
    g_free(filter.filter);
    return 0;
}
