#include "symbols/kernel.h"

#include "perf/kernel_symbols.h"
#include "symbols/elf/file.h"

static bool is_running_kernel(const struct profile_module *module)
{
    uint8_t id[BOOT_ID_SIZE];
    kernel_boot_id(id);
    g_autofree char *hex = cursor_to_hex((struct cursor){.data = id, .size = sizeof id});
    return g_strcmp0(module->build_id, hex) == 0;
}

static const char *name_at(uint64_t address, bool is_running)
{
    if (address == KERNEL_UNPLACED)
        return "[kernel time, no line known]";
    if (address == KERNEL_UNNAMED)
        return "[kernel]";
    return is_running ? kernel_function_at_offset(address).name : NULL;
}

void name_kernel_locations(struct profile *profile, uint32_t module)
{
    bool is_running = is_running_kernel(PROFILE_AT(profile, module, module)), all_named = true;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, location); i++) {
        struct profile_location *location = PROFILE_AT(profile, location, i);
        if (location->module != module || location->frame_count)
            continue;
        const char *name = name_at(location->address, is_running);
        all_named &= name != NULL;
        location->function_address = location->address;
        profile_set_frames(profile, i, &(struct profile_frame){.function = name}, 1);
    }
    struct profile_module *kernel = PROFILE_AT(profile, module, module);
    kernel->symbols = all_named ? SYMBOLS_TABLE : SYMBOLS_NONE;
    if (!all_named)
        kernel->note =
            profile_intern(profile, "the kernel's functions can be named only by root, "
                                    "on the machine that recorded and before it restarts");
}
