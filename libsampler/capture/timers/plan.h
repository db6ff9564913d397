/* How a thread is to be sampled. */
#pragma once

#include "format/recording.h"

struct plan {
    uint64_t period_ns, tick_ns;
    bool wall;
    enum sampling_timer timer; /* TIMER_PRECISE in wall mode, and for a period under a tick */
};
