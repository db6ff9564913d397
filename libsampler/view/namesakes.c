#include "view/namesakes.h"

#include "profile/row_index.h"

struct name_use {
    const char *function, *file; /* interned */
    uint32_t module;
    uint64_t first_number;
    bool has_others;
};

static guint hash_use(const void *data)
{
    const struct name_use *use = data;
    return row_hash((uintptr_t)use->function + use->module, (uintptr_t)use->file);
}

static gboolean uses_equal(const void *left, const void *right)
{
    const struct name_use *a = left, *b = right;
    return a->function == b->function && a->file == b->file && a->module == b->module;
}

/* Its line, unless a mangled name says all; with no debug data, its address, unless a suffix such
 * as
 * ".cold" makes it one more part of a function. */
static uint64_t number_of_frame(const struct profile_location *location,
                                const struct profile_frame *frame)
{
    if (!frame->function || frame->is_stub)
        return 0;
    if (frame->function_file)
        return frame->linkage_name && g_str_has_prefix(frame->linkage_name, "_")
                   ? 0
                   : frame->function_line;
    return frame->file || frame->inlined || strchr(frame->function, '.')
               ? 0
               : location->function_address;
}

GHashTable *namesakes_find(const struct profile *profile)
{
    GHashTable *uses = g_hash_table_new_full(hash_use, uses_equal, g_free, NULL);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, location); i++) {
        const struct profile_location *location = PROFILE_AT(profile, location, i);
        /* A JIT compiles one function many times. */
        bool is_jit = PROFILE_AT(profile, module, location->module)->kind != MODULE_FILE;
        for (uint32_t depth = 0; depth < location->frame_count; depth++) {
            const struct profile_frame *frame =
                PROFILE_AT(profile, frame, location->first_frame + depth);
            struct name_use key = {frame->function, frame->function_file, location->module,
                                   number_of_frame(location, frame), false};
            if (!key.first_number || (is_jit && !frame->function_file))
                continue;
            struct name_use *use = g_hash_table_lookup(uses, &key);
            if (use)
                use->has_others |= use->first_number != key.first_number;
            else
                g_hash_table_add(uses, g_memdup2(&key, sizeof key));
        }
    }
    return uses;
}

uint64_t namesake_number(GHashTable *namesakes, const struct profile_location *location,
                         const struct profile_frame *frame)
{
    struct name_use key = {frame->function, frame->function_file, .module = location->module};
    const struct name_use *use = g_hash_table_lookup(namesakes, &key);
    return use && use->has_others ? number_of_frame(location, frame) : 0;
}
