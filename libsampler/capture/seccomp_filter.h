/* What a seccomp filter would do to a system call, worked out before it is installed. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

/* Whether some arguments would get the call anything worse than an error. */
bool filter_may_punish(const struct sock_fprog *filter, long number);
