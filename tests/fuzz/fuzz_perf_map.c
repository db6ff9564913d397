/* The text of /tmp/perf-PID.map, which a JIT compiler writes. */
#include "symbols/runtimes/jit_names.h"
#include "symbols/runtimes/perf_map.h"
#include "view/runtimes.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct place places[] = {
        {.address = 0}, {.address = 0x1000}, {.address = 0x1010}, {.address = UINT64_MAX}};
    g_autoptr(GStringChunk) names = g_string_chunk_new(256);
    struct places all = {places, places + G_N_ELEMENTS(places)};
    perf_map_apply((struct cursor){.data = bytes, .size = size}, all, names);
    FOR_EACH_PLACE(place, all) {
        if (!place->symbol)
            continue;
        g_assert_cmpuint(strlen(place->symbol), <, size);
        g_assert_cmpuint(place->address - place->function_address, <, place->function_size);
        struct function function = function_of_jit_name(place->symbol, names);
        g_assert_cmpuint(strlen(function.file ?: ""), <, size);
        is_runtimes_code(&(struct profile_frame){.function = function.name, .file = function.file},
                         true);
    }
    return 0;
}
