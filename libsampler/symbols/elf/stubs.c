#include "symbols/elf/stubs.h"

#include "arch/stubs.h"
#include "symbols/elf/symbol_table.h"

#include <string.h>

static const char *resolver_at(const GArray *symbols, uint64_t address)
{
    const struct symbol *best = NULL;
    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        if (symbol->address == address && symbol->is_resolver &&
            (!best || symbol_is_better_known(symbol, best)))
            best = symbol;
    }
    return best ? symbol_plain_name(best) : NULL;
}

static const char *relocation_target(const struct elf_file *program,
                                     const struct elf_section *relocations,
                                     const GElf_Rela *relocation, const GArray *symbols)
{
    if (GELF_R_TYPE(relocation->r_info) == resolver_relocation(program->machine))
        return resolver_at(symbols, relocation->r_addend);
    if (relocations->header.sh_link >= program->section_count)
        return NULL;
    const struct elf_section *table = &program->sections[relocations->header.sh_link];
    GElf_Sym entry;
    if (!gelf_getsym(elf_getdata(table->handle, NULL), GELF_R_SYM(relocation->r_info), &entry))
        return NULL;
    return elf_strptr(program->elf, table->header.sh_link, entry.st_name);
}

/* The function whose address the loader puts at `slot`. Stubs' own relocations come last. */
static const char *slot_target(const struct elf_file *program, uint64_t slot, const GArray *symbols)
{
    for (size_t i = program->section_count; i-- > 0;) {
        const struct elf_section *section = &program->sections[i];
        if (section->header.sh_type != SHT_RELA || !(section->header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *entries = elf_getdata(section->handle, NULL);
        GElf_Rela relocation;
        for (int n = section->stored.size / sizeof relocation;
             n > 0 && gelf_getrela(entries, n - 1, &relocation); n--)
            if (relocation.r_offset == slot)
                return relocation_target(program, section, &relocation, symbols);
    }
    return NULL;
}

/* Linkers lay stubs out in many ways, but each jumps through a slot. Those that bind lazily have
 * no slot of their own, and go by their section. */
static const char *stub_name(const struct elf_file *program, const struct elf_section *section,
                             const struct place *place, const GArray *symbols)
{
    struct cursor code = cursor_part(
        section->stored, place->function_address - section->header.sh_addr, place->function_size);
    for (size_t at = 0; at < code.size; at++) {
        uint64_t slot = stub_slot(program->machine, code.data + at, code.size - at,
                                  place->function_address + at);
        const char *target = slot ? slot_target(program, slot, symbols) : NULL;
        if (target && *target)
            return g_strconcat(target, "@plt", NULL);
    }
    return section->name;
}

static bool holds_stubs(const struct elf_section *section)
{
    static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt", NULL};
    return g_strv_contains(names, section->name);
}

void name_stubs(struct places places, const struct elf_file *program, const GArray *symbols)
{
    for (size_t i = 0; i < program->section_count; i++) {
        const struct elf_section *section = &program->sections[i];
        if (!holds_stubs(section))
            continue;
        uint64_t start = section->header.sh_addr;
        struct places inside = places_between(places, start, start + section->header.sh_size);
        FOR_EACH_PLACE(place, inside) {
            place->is_stub = true;
            struct stub stub = stub_around(&section->header, program->machine, section->stored.data,
                                           section->stored.size, place->address - start);
            place->function_address = start + stub.start;
            place->function_size = stub.size;
            bool as_before =
                place != inside.begin && place[-1].function_address == place->function_address;
            place->symbol =
                as_before ? place[-1].symbol : stub_name(program, section, place, symbols);
        }
    }
}
