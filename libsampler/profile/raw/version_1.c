#include "profile/raw/version_1.h"

#include <elf.h>

/* Released, and so never to be changed. What only writers used has no name. */
struct header_1 {
    struct file_prefix prefix;
    uint64_t id, capacity, start_ns, start_unix_ns;
    uint32_t rate_hz, tick_ns;
    uint8_t clock, timer, full, : 8;
    int32_t rank;
    uint64_t window_start_ns, window_end_ns, pause_word;
    uint32_t generation, : 32;
    uint64_t end_ns, zone_events, : 64, : 64;
    uint64_t used, committed, free_blocks[10];
    struct {
        uint64_t start_ns, start_active_ns, losses[5], spilled_samples, spilled_ns;
    } totals[2];
    uint32_t module_index[256];
    char host[72], directory[1024];
};
_Static_assert(sizeof(struct header_1) == 2488, "version 1 fixed this");

bool raw_copy_version_1_header(const struct cursor *file, struct recording_header *header)
{
    struct header_1 old;
    if (!cursor_copy(file, 0, &old, sizeof old))
        return false;
    *header = (struct recording_header){
        .prefix = old.prefix,
        .id = old.id,
        .capacity = old.capacity,
        .start_ns = old.start_ns,
        .start_unix_ns = old.start_unix_ns,
        .rate_hz = old.rate_hz,
        .tick_ns = old.tick_ns,
        .clock = old.clock,
        .timer = old.timer,
        .full = old.full,
        .rank = old.rank,
        .window_start_ns = old.window_start_ns,
        .window_end_ns = old.window_end_ns,
        .pause_word = old.pause_word,
        .generation = old.generation,
        .end_ns = old.end_ns,
        .zone_events = old.zone_events,
        .used = old.used,
        .committed = old.committed,
        .machine = EM_X86_64,
    };
    for (int i = 0; i < 2; i++) {
        header->totals[i] = (struct generation_totals){
            .start_ns = old.totals[i].start_ns,
            .start_active_ns = old.totals[i].start_active_ns,
            .spilled_samples = old.totals[i].spilled_samples,
            .spilled_ns = old.totals[i].spilled_ns,
        };
        memcpy(header->totals[i].losses, old.totals[i].losses, sizeof old.totals[i].losses);
    }
    memcpy(header->host, old.host, sizeof old.host);
    memcpy(header->directory, old.directory, sizeof old.directory);
    return true;
}
