#include "capture/zones/clock.h"

#include "capture/handler/sampler.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define CLOCK_SOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"

/* The kernel uses the counter only while it runs evenly, and alike on all processors. */
static bool counter_is_trusted(void)
{
    const char *choice = getenv("SPROF_ZONE_CLOCK");
    if (choice && strcmp(choice, "kernel") == 0)
        return false;
    char source[32] = "";
    long fd = KERNEL(SYS_openat, AT_FDCWD, CLOCK_SOURCE, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    KERNEL(SYS_read, fd, source, sizeof source - 1);
    KERNEL(SYS_close, fd);
    return strcmp(source, COUNTER_CLOCK_SOURCE "\n") == 0;
}

void zone_clock_init(struct zone_clock *clock)
{
    static enum { UNKNOWN, TRUSTED, UNTRUSTED } counter;
    if (__atomic_load_n(&counter, __ATOMIC_RELAXED) == UNKNOWN)
        __atomic_store_n(&counter, counter_is_trusted() ? TRUSTED : UNTRUSTED, __ATOMIC_RELAXED);
    *clock =
        (struct zone_clock){.has_counter = __atomic_load_n(&counter, __ATOMIC_RELAXED) == TRUSTED};
}

/* If `now_ns` is ahead of the kernel, the next span runs just slowly enough to let that catch up.
 */
static void rebase(struct zone_clock *clock, uint64_t ticks, uint64_t kernel_ns, uint64_t now_ns)
{
    uint64_t baseline = ticks - clock->base_ticks;
    if (baseline < SHORTEST_BASELINE)
        return;
    /* Going twice as far as was measured doubles the error of two readings, and no more. */
    if (clock->kernel_ns && baseline < LONGEST_BASELINE) {
        clock->span_ticks = 2 * baseline < LONGEST_SPAN ? 2 * baseline : LONGEST_SPAN;
        uint64_t rate = ((kernel_ns - clock->kernel_ns) << 32) / baseline;
        uint64_t slowing = ((now_ns - kernel_ns) << 32) / clock->span_ticks;
        clock->ns_per_tick = rate - (slowing < rate / 2 ? slowing : rate / 2);
    }
    clock->base_ticks = ticks;
    clock->base_ns = now_ns;
    clock->kernel_ns = kernel_ns;
}

uint64_t zone_clock_ask_kernel(struct zone_clock *clock)
{
    if (!clock->has_counter)
        return monotonic_ns();
    uint64_t before = counter_read(), kernel_ns = monotonic_ns();
    uint64_t took = counter_read() - before, since_base = before - clock->base_ticks;
    /* A step back, however small, would make some short zone look shorter than it can be. */
    uint64_t carried_ns =
        since_base < 2 * clock->span_ticks ? zone_clock_after(clock, since_base) : 0;
    uint64_t now_ns = carried_ns > kernel_ns ? carried_ns : kernel_ns;
    if (took <= SLOWEST_EXACT_READING)
        rebase(clock, before + took / 2, kernel_ns, now_ns);
    return now_ns;
}
