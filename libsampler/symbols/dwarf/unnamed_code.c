#include "symbols/dwarf/unnamed_code.h"

#include "arch/abi.h"
#include "arch/instruction.h"
#include "symbols/dwarf/handle.h"
#include "symbols/elf/routines.h"
#include "symbols/elf/symbol_table.h"

static bool is_unnamed(const struct place *place)
{
    return !place->symbol && !place->is_stub;
}

static void bound_by_unwind_table(struct places places, const struct elf_file *program,
                                  GArray *tabled)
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
        g_array_append_vals(tabled, &(struct address_range){start, start + size}, 1);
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
        struct cursor code =
            cursor_part(elf_file_bytes_at(program, front->address), 0, front->size);
        struct instruction next;
        for (size_t at = 0; at < code.size && instruction_decode(code.data + at, code.size - at,
                                                                 front->address + at, &next);
             at += next.length)
            if (next.operation == (front->is_resolver ? OP_ADDRESS : OP_JUMP))
                propose(places, names, next.target, front);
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
    g_autoptr(GArray) tabled = g_array_new(false, false, sizeof(struct address_range));
    bound_by_unwind_table(places, program, tabled);
    if (program->machine != OWN_ELF_MACHINE)
        return;
    /* Go has a table of its own. */
    if (!elf_file_section(program, ".gopclntab"))
        bound_by_routines(places, program, symbols, tabled);
    name_by_front(places, program, symbols, is_vdso);
}

void name_entry_point(struct places places, const struct elf_file *program)
{
    FOR_EACH_PLACE(place, places)
        if (is_unnamed(place) && program->entry && place->function_address == program->entry)
            place->symbol = "_start";
}
