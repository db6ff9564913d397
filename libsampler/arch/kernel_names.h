/* The system calls' numbers, and constants that older kernel headers lack. A build on an old system
 * must know them too, since it may run on a new kernel. These are the same on every CPU. */
#pragma once

#include <linux/futex.h>
#include <linux/prctl.h>
#include <sys/syscall.h>

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif
#ifndef SYS_futex_waitv
#define SYS_futex_waitv 449
#endif
#ifndef FUTEX_LOCK_PI2
#define FUTEX_LOCK_PI2 13
#endif
#ifndef PR_SET_SYSCALL_USER_DISPATCH
#define PR_SET_SYSCALL_USER_DISPATCH 59
#define PR_SYS_DISPATCH_OFF 0
#endif

/* PERF_FORMAT_LOST, which is in an enum and so cannot be tested for. */
enum { READ_FORMAT_LOST = 1 << 4 };
