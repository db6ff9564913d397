#include "symbols/elf/symbol_index.h"

struct namesakes {
    const struct symbol *global, *local;
    bool has_several_locals;
};

static struct namesakes *namesakes_of(struct symbol_index *index, const char *versioned_name)
{
    const char *name = symbol_plain_name(&(struct symbol){.name = versioned_name});
    struct namesakes *namesakes = g_hash_table_lookup(index->by_name, name);
    if (!namesakes)
        g_hash_table_insert(index->by_name, (char *)name, namesakes = g_new0(struct namesakes, 1));
    return namesakes;
}

static void find_imports(struct symbol_index *index)
{
    index->imports = g_hash_table_new(g_str_hash, g_str_equal);
    const struct elf_file *file = index->file;
    const struct elf_section *table =
        elf_file_section(file, ".dynsym") ?: elf_file_section(file, ".symtab");
    if (!table || table->header.sh_link >= file->section_count)
        return;
    Elf_Data *entries = elf_getdata(table->handle, NULL);
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(entries, i, &entry); i++) {
        const char *name =
            entry.st_shndx == SHN_UNDEF
                ? cursor_string_at(file->sections[table->header.sh_link].stored, entry.st_name)
                : NULL;
        if (name)
            g_hash_table_add(index->imports,
                             (char *)symbol_plain_name(&(struct symbol){.name = name}));
    }
}

static void build(struct symbol_index *index)
{
    index->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < index->symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(index->symbols, struct symbol, i);
        struct namesakes *namesakes = namesakes_of(index, symbol->name);
        if (symbol->is_local) {
            namesakes->has_several_locals |=
                namesakes->local && namesakes->local->address != symbol->address;
            namesakes->local = symbol;
        } else if (!namesakes->global || symbol_is_better_known(symbol, namesakes->global)) {
            namesakes->global = symbol;
        }
    }
}

static struct namesakes look_up(struct symbol_index *index, const char *name)
{
    if (!index->by_name)
        build(index);
    const struct namesakes *namesakes = g_hash_table_lookup(index->by_name, name);
    return namesakes ? *namesakes : (struct namesakes){0};
}

const struct symbol *symbol_index_find(struct symbol_index *index, const char *name,
                                       bool is_external)
{
    if (!index->imports)
        find_imports(index);
    if (is_external && g_hash_table_contains(index->imports, name))
        return NULL;
    struct namesakes namesakes = look_up(index, name);
    if (is_external && namesakes.global)
        return namesakes.global;
    /* The linker makes hidden functions local too. */
    return namesakes.has_several_locals ? NULL : namesakes.local;
}

const struct symbol *symbol_index_find_exported(struct symbol_index *index, const char *name)
{
    return look_up(index, name).global;
}
