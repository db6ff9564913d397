#include "symbols/elf/symbol_table.h"

#include <string.h>

enum { VERSION_IS_HIDDEN = 0x8000 };

GArray *symbol_table_create(void)
{
    return g_array_new(false, false, sizeof(struct symbol));
}

static bool names_code(const struct elf_file *file, const Elf64_Sym *entry)
{
    unsigned type = ELF64_ST_TYPE(entry->st_info);
    if (entry->st_shndx == SHN_UNDEF || entry->st_name == 0)
        return false;
    if (type != STT_NOTYPE)
        return type == STT_FUNC || type == STT_GNU_IFUNC;
    return entry->st_shndx < file->section_count &&
           (file->sections[entry->st_shndx].header.sh_flags & SHF_EXECINSTR);
}

static void add_section(GArray *symbols, const struct elf_file *file,
                        const struct elf_section *table)
{
    if (table->header.sh_link >= file->section_count)
        return;
    struct cursor names = file->sections[table->header.sh_link].stored;
    if (!names.size || names.data[names.size - 1] != '\0')
        return;
    const struct elf_section *versions =
        table->header.sh_type == SHT_DYNSYM ? elf_file_section(file, ".gnu.version") : NULL;
    Elf_Data *entries = elf_getdata(table->handle, NULL);
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(entries, i, &entry); i++) {
        if (!names_code(file, &entry) || entry.st_name >= names.size)
            continue;
        /* Arm's assemblers mark where code and data start, as $x and $d. */
        if (GELF_ST_TYPE(entry.st_info) == STT_NOTYPE && names.data[entry.st_name] == '$')
            continue;
        struct symbol symbol = {
            .address = entry.st_value,
            .size = entry.st_size,
            .name = (const char *)names.data + entry.st_name,
            .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
            .is_weak = GELF_ST_BIND(entry.st_info) == STB_WEAK,
            .is_outdated =
                versions && cursor_integer(versions->stored, 2 * i, 2) & VERSION_IS_HIDDEN,
            .is_resolver = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC,
            .is_typed = GELF_ST_TYPE(entry.st_info) != STT_NOTYPE,
        };
        g_array_append_val(symbols, symbol);
    }
}

void symbol_table_add(GArray *symbols, const struct elf_file *file)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const struct elf_section *section = &file->sections[i];
        if (section->header.sh_type == SHT_SYMTAB || section->header.sh_type == SHT_DYNSYM)
            add_section(symbols, file, section);
    }
}

/* Lower is better known: free over cfree@GLIBC_2.2.5 and __libc_free, memcmp over a weak bcmp. */
static unsigned obscurity(const struct symbol *symbol)
{
    const char *version = strchr(symbol->name, '@');
    bool outdated = symbol->is_outdated || (version && version[1] != '@');
    return !symbol->is_typed << 6 | outdated << 5 | symbol->is_local << 4 |
           MIN(strspn(symbol->name, "_"), 3) << 1 | symbol->is_weak;
}

bool symbol_is_better_known(const struct symbol *symbol, const struct symbol *other)
{
    if (obscurity(symbol) != obscurity(other))
        return obscurity(symbol) < obscurity(other);
    size_t length = strcspn(symbol->name, "@"), other_length = strcspn(other->name, "@");
    return length != other_length ? length < other_length : strcmp(symbol->name, other->name) < 0;
}

const char *symbol_plain_name(const struct symbol *symbol)
{
    const char *version = strchr(symbol->name, '@');
    return version ? g_strndup(symbol->name, version - symbol->name) : symbol->name;
}

static bool is_nearer(const struct symbol *symbol, const struct symbol *best)
{
    if (!best || symbol->address != best->address)
        return !best || symbol->address > best->address;
    return symbol_is_better_known(symbol, best);
}

void name_by_sized_symbols(struct places places, const GArray *symbols)
{
    g_autofree const struct symbol **best =
        g_new0(const struct symbol *, places.end - places.begin + 1);
    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        struct places covered =
            places_between(places, symbol->address, symbol->address + symbol->size);
        FOR_EACH_PLACE(place, covered)
            if (is_nearer(symbol, best[place - places.begin]))
                best[place - places.begin] = symbol;
    }
    FOR_EACH_PLACE(place, places) {
        const struct symbol *symbol = best[place - places.begin];
        if (symbol) {
            place->symbol = symbol_plain_name(symbol);
            place->function_address = symbol->address;
            place->function_size = symbol->size;
        }
    }
}

/* For each place, the last symbol at or before it. */
static const struct symbol **preceding_symbols(struct places places, const GArray *symbols)
{
    size_t count = places.end - places.begin;
    const struct symbol **preceding = g_new0(const struct symbol *, count + 1);
    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        size_t next = places_between(places, symbol->address, 0).begin - places.begin;
        if (is_nearer(symbol, preceding[next]))
            preceding[next] = symbol;
    }
    for (size_t i = 1; i < count; i++)
        if (!preceding[i])
            preceding[i] = preceding[i - 1];
    return preceding;
}

static bool label_covers(const struct symbol *label, const struct place *place,
                         const struct elf_file *file)
{
    if (place->function_size)
        return label->address >= place->function_address;
    const struct elf_section *section = elf_file_code_section(file, place->address);
    return section && label->address >= section->header.sh_addr &&
           elf_file_section(file, ".symtab");
}

void name_by_labels(struct places places, const struct elf_file *file, const GArray *symbols)
{
    g_autofree const struct symbol **preceding = NULL;
    FOR_EACH_PLACE(place, places) {
        if (place->symbol || place->is_stub)
            continue;
        if (!preceding)
            preceding = preceding_symbols(places, symbols);
        const struct symbol *label = preceding[place - places.begin];
        if (label && label->size == 0 && label_covers(label, place, file)) {
            place->symbol = symbol_plain_name(label);
            if (!place->function_size)
                place->function_address = label->address;
        }
    }
}
