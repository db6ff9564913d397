#include "report/heap_advice.h"

#include "view/names/paths.h"
#include "view/names/word_lists.h"
#include "view/ownership.h"
#include "view/text.h"

/* One that is linked in under other names than malloc gives itself away in the stacks. */
static const char *program_with_inner_allocator(const struct profile *profile)
{
    static const char *const starts[] = {"_rjem_",     "je_malloc",        "je_pages_",
                                         "mi_malloc",  "_mi_os_",          "_mi_prim_",
                                         "tcmalloc::", "runtime.mallocgc", NULL};
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, location); i++) {
        const struct profile_location *location = PROFILE_AT(profile, location, i);
        const struct profile_module *module = PROFILE_AT(profile, module, location->module);
        const char *function = module->is_executable && location->frame_count
                                   ? PROFILE_AT(profile, frame, location->first_frame)->function
                                   : NULL;
        if (function && starts_with_any(function, starts))
            return path_basename(module->path);
    }
    return NULL;
}

const char *program_with_unseen_allocator(const struct profile *profile)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, process); i++)
        if (PROFILE_AT(profile, process, i)->heap == HEAP_UNSEEN)
            return PROFILE_AT(profile, process, i)->name;
    return program_with_inner_allocator(profile);
}

void advise_on_heap(GPtrArray *remedies, const struct profile *profile,
                    const struct profile_summary *summary)
{
    const char *program = program_with_unseen_allocator(profile);
    if (program)
        g_ptr_array_add(
            remedies,
            g_strdup_printf("%s has an allocator that cannot be seen, so its allocations are "
                            "missing: build it with the system's, or with one in a shared library "
                            "that comes after libsampler-heap.so.",
                            program));
    uint64_t lost = summary->losses[LOSS_HEAP];
    if (lost)
        g_ptr_array_add(
            remedies,
            g_strdup_printf("%s sample%s of the heap could not be recorded, so its figures are "
                            "off: if the recording was full, raise --max-size.",
                            text_count(lost).text, text_plural(lost)));
}

uint64_t time_recording_heap_ns(const struct profile *profile)
{
    bool has_heap = false;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++)
        has_heap |= PROFILE_AT(profile, run, i)->heap_interval != 0;
    if (!has_heap)
        return 0;
    g_autofree bool *is_ours = g_new(bool, PROFILE_COUNT(profile, module));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++)
        is_ours[i] = is_sprof(PROFILE_AT(profile, module, i));
    uint64_t total_ns = 0;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        uint32_t process = PROFILE_AT(profile, thread, trace->thread)->process;
        if (trace->measure != MEASURE_TIME || trace->state != STATE_RUNNING ||
            trace->node == NO_INDEX ||
            !PROFILE_AT(profile, run, PROFILE_AT(profile, process, process)->run)->heap_interval)
            continue;
        uint32_t location = PROFILE_AT(profile, node, trace->node)->location;
        total_ns += is_ours[PROFILE_AT(profile, location, location)->module] ? trace->weight : 0;
    }
    return total_ns;
}
