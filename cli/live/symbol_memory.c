#include "cli/live/symbol_memory.h"

#include "symbols/symbolize.h"

/* The row in `memory` for one of the snapshot's locations. */
static uint32_t counterpart(const struct profile *snapshot, uint32_t index, struct profile *memory)
{
    const struct profile_location *location = PROFILE_AT(snapshot, location, index);
    uint32_t module = profile_add_module(memory, PROFILE_AT(snapshot, module, location->module));
    return profile_add_location(memory, module, location->address);
}

static void copy_frames(const struct profile *from, uint32_t from_index, struct profile *to,
                        uint32_t to_index)
{
    const struct profile_location *source = PROFILE_AT(from, location, from_index);
    if (source->frame_count == 0 || PROFILE_AT(to, location, to_index)->frame_count > 0)
        return;
    profile_set_frames(to, to_index, PROFILE_AT(from, frame, source->first_frame),
                       source->frame_count);
    struct profile_location *target = PROFILE_AT(to, location, to_index);
    target->function_address = source->function_address;
    PROFILE_AT(to, module, target->module)->symbols =
        PROFILE_AT(from, module, source->module)->symbols;
}

void symbolize_remembering(struct profile *snapshot, struct profile *memory)
{
    uint32_t count = PROFILE_COUNT(snapshot, location);
    g_autofree uint32_t *remembered = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        remembered[i] = counterpart(snapshot, i, memory);
        copy_frames(memory, remembered[i], snapshot, i);
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct profile_location *location = PROFILE_AT(snapshot, location, i);
        if (location->frame_count == 0)
            PROFILE_AT(snapshot, module, location->module)->symbols = SYMBOLS_PENDING;
    }
    /* Restoring tail calls would mean reading all the debug data again at each refresh. */
    profile_name_new_locations(snapshot);
    for (uint32_t i = 0; i < count; i++)
        copy_frames(snapshot, i, memory, remembered[i]);
}
