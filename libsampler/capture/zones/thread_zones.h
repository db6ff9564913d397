/* One thread's zones. Only that thread touches them, and its own signal handlers go by `busy`. */
#pragma once

#include "capture/handler/thread.h"
#include "capture/zones/clock.h"
#include "capture/zones/totals.h"

enum open_zone_flags {
    ZONE_IS_PAIR = 1,   /* from SPROF_ZONE_BEGIN */
    ZONE_INHERITED = 2, /* begun before a fork */
};

struct open_zone {
    struct zone_path *path;
    uint64_t start_ns;
    uint64_t self_ns; /* spent as the innermost zone, up to the thread's `last_ns` */
    uint32_t flags;
};

struct thread_zones {
    /* A stack, in order of start. The bottom entry stands for the outside of every zone. */
    struct open_zone *top, *bottom, *last_slot;
    uint64_t last_ns; /* when a zone last began or ended */
    bool busy;
    bool ready; /* set up for the thread that has it now */
    bool pooled;
    struct zone_clock clock;
    struct zone_paths paths;
    struct zone_writer writer;
    uint64_t recording_id; /* that the paths' refs belong to */
    struct arena arena;
};

/* Makes the calling thread's zones ready. Fails if there is no memory. */
bool thread_zones_prepare(struct thread *thread);

/* Makes room above the top. Fails past the limit on open zones. */
bool thread_zones_grow(struct thread_zones *zones);
