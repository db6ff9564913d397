/* Go's table of functions. The same bytes stand for the trees of inlined calls. */
#include "symbols/runtimes/go_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct place places[] = {{.address = 0},
                             {.address = 0x1000},
                             {.address = 0x1009},
                             {.address = 0x1021},
                             {.address = UINT64_MAX}};
    struct places all = {places, places + G_N_ELEMENTS(places)};
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    struct go_table table = {cursor_over(bytes, size), 0x1000, cursor_over(bytes, size)};
    go_table_apply(&table, all, memory);
    FOR_EACH_PLACE(place, all) {
        size_t depth = 0;
        for (const struct scope *scope = place->scope; scope; scope = scope->caller, depth++)
            g_assert_cmpuint(strlen(scope->function->name) + strlen(scope->call.file ?: ""), <,
                             2 * size);
        g_assert_cmpuint(depth, <=, PROFILE_MAX_INLINED);
        g_assert_cmpuint(strlen(place->position.file ?: ""), <=, size);
    }
    return 0;
}
