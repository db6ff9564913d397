#include "capture/threads/watchdog.h"

#include "capture/threads/threads.h"

#include <linux/close_range.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/prctl.h>

enum { IDLE_PAUSE_NS = 32000000, FULL_LOOK_EVERY = 8 };

static pthread_t watchdog;
static uint32_t wanted;

static void *look_out(void *unused)
{
    threads_unsampled_tid = (int)KERNEL(SYS_gettid);
    KERNEL(SYS_prctl, PR_SET_NAME, "sprof");
    /* With a table of its own, it never takes a descriptor number that the program expects. */
    KERNEL(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE);
    uint64_t pause_ns = sampler.tick_ns / 2, cpu_ns = 0;
    for (unsigned looks = 1; __atomic_load_n(&wanted, __ATOMIC_ACQUIRE); looks++) {
        KERNEL(SYS_futex, &wanted, FUTEX_WAIT_PRIVATE, 1, &(struct timespec){.tv_nsec = pause_ns});
        uint64_t used_ns = cpu_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
        cpu_ns += used_ns;
        bool busy = used_ns > pause_ns / 16;
        pause_ns = busy ? sampler.tick_ns / 2 : pause_ns * (pause_ns < IDLE_PAUSE_NS ? 2 : 1);
        /* The count stays the same when one thread replaces another. */
        if (busy && looks % FULL_LOOK_EVERY == 0)
            threads_adopt_all();
        else
            threads_adopt_strangers();
    }
    threads_unsampled_tid = 0;
    return unused;
}

void watchdog_start(void)
{
    if (wanted)
        return;
    wanted = 1;
    sigset_t all;
    sigfillset(&all);
    signal_mask before = change_signal_mask(SIG_BLOCK, mask_of(&all));
    wanted = pthread_create(&watchdog, NULL, look_out, NULL) == 0;
    change_signal_mask(SIG_SETMASK, before);
}

void watchdog_stop(void)
{
    if (!__atomic_exchange_n(&wanted, 0, __ATOMIC_RELEASE))
        return;
    KERNEL(SYS_futex, &wanted, FUTEX_WAKE_PRIVATE, 1);
    pthread_join(watchdog, NULL);
}

void watchdog_forget(void)
{
    wanted = 0;
}
