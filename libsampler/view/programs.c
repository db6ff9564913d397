#include "view/programs.h"

#include "view/names/word_lists.h"

bool is_main(const char *function)
{
    return g_str_equal(function, "main") || g_str_has_suffix(function, "::main") ||
           g_str_equal(function, "main.main");
}

void locate_projects(const struct profile *profile, struct ownership *owners)
{
    const char *first = NULL;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, location); i++) {
        const struct profile_location *location = PROFILE_AT(profile, location, i);
        if (!location->frame_count || !PROFILE_AT(profile, module, location->module)->is_executable)
            continue;
        const struct profile_frame *frame = PROFILE_AT(profile, frame, location->first_frame);
        if (frame->function && frame->file && is_main(frame->function)) {
            owners[location->module].in_project = frame->function_file ?: frame->file;
            first = first ?: owners[location->module].in_project;
        }
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++) {
        const struct profile_module *module = PROFILE_AT(profile, module, i);
        if (!owners[i].in_project)
            owners[i].in_project = first && !module->is_executable ? first : module->path;
    }
}

bool *find_static_programs(const struct profile *profile)
{
    static const char *const starters[] = {"__libc_start_", "libc_start_main", NULL};
    bool *holds_libc = g_new0(bool, PROFILE_COUNT(profile, module));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, location); i++) {
        const struct profile_location *location = PROFILE_AT(profile, location, i);
        const struct profile_module *module = PROFILE_AT(profile, module, location->module);
        if (!location->frame_count || !module->is_executable || module->symbols != SYMBOLS_DWARF)
            continue;
        const char *function = PROFILE_AT(profile, frame, location->first_frame)->function;
        holds_libc[location->module] |= function && starts_with_any(function, starters);
    }
    return holds_libc;
}
