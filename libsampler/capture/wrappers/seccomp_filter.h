/* What a seccomp filter would do to a system call, worked out before it is installed. */
#pragma once

#include <linux/filter.h>
#include <stdint.h>

/* From the best to the worst. The second is an error; the last, a signal or a supervisor. */
enum verdict { VERDICT_ALLOWED, VERDICT_REFUSED, VERDICT_PUNISHED };

/* Over all arguments, or over all the others if the first is given. */
enum verdict worst_verdict(const struct sock_fprog *filter, long number,
                           const uint64_t *first_argument);
