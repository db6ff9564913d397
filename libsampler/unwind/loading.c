#include "unwind/loading.h"

#include "unwind/walker.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define LOOK_UP(function) (libunwind->function = find(library, LIBUNWIND_SYMBOL(function)))

/* The tables of one made-up function, which lies just after them. */
enum { SAMPLE_ADDRESS = 0x1000, SAMPLE_SIZE = 64, SAMPLE_FRAME_SIZE = 48 };
/* clang-format off */
static const uint8_t sample_tables[SAMPLE_SIZE] = {
    /* The index: one entry. */
    1, 0x1b, 0x03, 0x3b, 16, 0, 0, 0, 1, 0, 0, 0, SAMPLE_SIZE, 0, 0, 0, 44, 0, 0, 0,
    /* The CIE: the frame ends at the stack pointer plus its size, under the return address. */
    20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, FRAME_RETURN, 1, 0x1b,
    0x0c, FRAME_SP, SAMPLE_FRAME_SIZE, 0x80 | FRAME_RETURN, 1, 0, 0,
    /* The FDE: 16 bytes of code. */
    16, 0, 0, 0, 28, 0, 0, 0, SAMPLE_SIZE - 52, 0, 0, 0, 16, 0, 0, 0, 0, SIGNING_OPCODE, 0, 0};
/* clang-format on */

static const void *read_sample(void *context, uintptr_t address, size_t size)
{
    (void)context;
    uintptr_t offset = address - SAMPLE_ADDRESS;
    return offset < SAMPLE_SIZE && size <= SAMPLE_SIZE - offset ? &sample_tables[offset] : NULL;
}

/* Versions differ under one soname, and none says which it is. */
static bool decodes_sample(const struct libunwind *libunwind)
{
    const struct target target = {.ops = &(struct target_ops){.read = read_sample}};
    const struct code_object object = {.start = SAMPLE_ADDRESS,
                                       .end = 2 * (uintptr_t)SAMPLE_ADDRESS,
                                       .unwind_index = SAMPLE_ADDRESS};
    struct decoded_row decoded;
    table_decode(libunwind, &target, &object, SAMPLE_ADDRESS + SAMPLE_SIZE, &decoded);
    return decoded.rule.kind == RULE_OFFSETS && decoded.rule.base_register == FRAME_SP &&
           decoded.rule.offset == SAMPLE_FRAME_SIZE;
}

const char *walker_bind(struct walker *walker, symbol_finder *find, void *library)
{
    struct libunwind *libunwind = &walker->libunwind;
    __typeof__(unw_create_addr_space) *create_space =
        find(library, LIBUNWIND_SYMBOL(create_addr_space));
    if (!create_space || !LOOK_UP(init_remote) || !LOOK_UP(reg_states_iterate) ||
        !LOOK_UP(apply_reg_state) || !LOOK_UP(get_reg) || !LOOK_UP(is_signal_frame) ||
        !LOOK_UP(dwarf_search_unwind_table))
        return LIBUNWIND_SONAME " lacks a function that sprof needs";

    /* Later versions copy more accessors, which are optional. */
    unw_accessors_t accessors[4] = {0};
    table_accessors(accessors);
    if (!(libunwind->space = create_space(accessors, 0)))
        return "libunwind has no memory";
    for (int layout = 1; layout >= 0; layout--) {
        libunwind->has_load_offset = layout;
        if (decodes_sample(libunwind))
            return NULL;
    }
    return "this system's " LIBUNWIND_SONAME " is of a version that sprof cannot use";
}

struct walker *walker_create(const char **error)
{
    struct walker *walker = aligned_alloc(_Alignof(struct walker), sizeof *walker);
    if (!walker) {
        *error = "there is no memory for unwinding";
        return NULL;
    }
    memset(walker, 0, sizeof *walker);
    void *library = dlopen(LIBUNWIND_SONAME, RTLD_NOW | RTLD_LOCAL);
    if (!(*error = library ? walker_bind(walker, dlsym, library) : dlerror()))
        return walker;
    walker_destroy(walker);
    return NULL;
}

void walker_destroy(struct walker *walker)
{
    if (!walker)
        return;
    /* This is all that unw_destroy_addr_space does. */
    free(walker->libunwind.space);
    free(walker);
}
