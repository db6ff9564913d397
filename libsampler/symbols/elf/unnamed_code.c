#include "symbols/elf/unnamed_code.h"

#include "symbols/dwarf/handle.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/elf/x86.h"

static bool is_unnamed(const struct place *place)
{
    return !place->symbol && !place->is_stub;
}

static void bound_by_unwind_table(struct places places, const struct elf_file *program)
{
    const struct elf_section *table = elf_file_section(program, ".eh_frame");
    if (!table)
        return;
    struct handle_section section = {".eh_frame", table->stored, table->header.sh_addr};
    bool failed = false; /* no matter: the places then stand by their own addresses */
    struct dwarf_handle *handle = dwarf_handle_open(&section, 1, &failed);
    Dwarf_Cie *common;
    Dwarf_Fde *functions;
    Dwarf_Signed common_count, function_count;
    if (!handle || !DWARF_CALL(handle, dwarf_get_fde_list_eh, handle->debug, &common, &common_count,
                               &functions, &function_count))
        return;
    for (Dwarf_Signed i = 0; i < function_count; i++) {
        Dwarf_Addr start;
        Dwarf_Unsigned size;
        if (!DWARF_CALL(handle, dwarf_get_fde_range, functions[i], &start, &size, NULL, NULL, NULL,
                        NULL, NULL))
            continue;
        struct places covered = places_between(places, start, start + size);
        FOR_EACH_PLACE(place, covered)
            if (is_unnamed(place)) {
                place->function_address = start;
                place->function_size = size;
            }
    }
}

/* Proposes `front` as the name of the unnamed function that starts exactly at `target`, if any. */
static void propose(struct places places, const struct symbol **names, uint64_t target,
                    const struct symbol *front)
{
    struct places rest = places_between(places, target, UINT64_MAX);
    FOR_EACH_PLACE(place, rest) {
        if (!is_unnamed(place) || place->function_address != target)
            break;
        const struct symbol **name = &names[place - places.begin];
        if (!*name || symbol_is_better_known(front, *name))
            *name = front;
    }
}

static void name_by_front(struct places places, const struct elf_file *program,
                          const GArray *symbols, bool is_vdso)
{
    g_autofree const struct symbol **names =
        g_new0(const struct symbol *, places.end - places.begin);
    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *front = &g_array_index(symbols, struct symbol, i);
        if (!front->is_resolver && !is_vdso)
            continue;
        struct span code = span_part(elf_file_bytes_at(program, front->address), 0, front->size);
        for (size_t at = 0; at < code.size; at++) {
            uint64_t target = (front->is_resolver ? x86_loaded_address : x86_jump_target)(
                span_from(code, at), front->address + at);
            if (target)
                propose(places, names, target, front);
        }
    }
    FOR_EACH_PLACE(place, places)
        if (names[place - places.begin])
            place->symbol = symbol_plain_name(names[place - places.begin]);
}

void find_unnamed_functions(struct places places, const struct elf_file *program,
                            const GArray *symbols, bool is_vdso)
{
    while (places.begin != places.end && !is_unnamed(places.begin))
        places.begin++;
    if (places.begin == places.end)
        return;
    bound_by_unwind_table(places, program);
    if (program->machine == EM_X86_64)
        name_by_front(places, program, symbols, is_vdso);
}

void name_entry_point(struct places places, const struct elf_file *program)
{
    FOR_EACH_PLACE(place, places)
        if (is_unnamed(place) && program->entry && place->function_address == program->entry)
            place->symbol = "_start";
}
