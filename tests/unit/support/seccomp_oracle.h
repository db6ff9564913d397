/* Runs a seccomp filter on one call, as the kernel does. */
#pragma once

#include "capture/wrappers/seccomp_filter.h"

#include <linux/seccomp.h>
#include <stdbool.h>

/* False if the run meets an instruction that the kernel would not have accepted. */
bool seccomp_run(const struct sock_fprog *filter, const struct seccomp_data *call,
                 enum verdict *verdict);
