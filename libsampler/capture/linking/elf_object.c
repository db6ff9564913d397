#include "capture/linking/elf_object.h"

#include "arch/abi.h"

#include <stddef.h>

enum { VERSION_HIDDEN = 0x8000, TAG_RELR_SIZE = 35, TAG_RELR = 36 };

struct gnu_hash {
    uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    uint64_t filter[]; /* then the buckets, then a hash for each symbol from the first on */
};

/* glibc adds the bias to some entries where they stand, and musl to none. */
static void *pointer_in(const struct elf_object *object, const Elf64_Dyn *entry)
{
    uintptr_t value = entry->d_un.d_ptr;
    return (void *)(value < object->bias ? object->bias + value : value);
}

struct elf_object elf_object_at(uintptr_t bias, const Elf64_Dyn *dynamic)
{
    static const Elf64_Dyn empty = {.d_tag = DT_NULL};
    struct elf_object object = {.bias = bias, .dynamic = dynamic ?: &empty};
    for (const Elf64_Dyn *entry = object.dynamic; entry->d_tag != DT_NULL; entry++) {
        void *table = pointer_in(&object, entry);
        if (entry->d_tag == DT_SYMTAB)
            object.symbols = table;
        else if (entry->d_tag == DT_STRTAB)
            object.strings = table;
        else if (entry->d_tag == DT_GNU_HASH)
            object.gnu_hash = table;
        else if (entry->d_tag == DT_HASH)
            object.sysv_hash = table;
        else if (entry->d_tag == DT_VERSYM)
            object.symbol_versions = table;
        else if (entry->d_tag == DT_VERDEF)
            object.versions = table;
    }
    return object;
}

bool elf_names(const struct elf_object *object, Elf64_Sxword tag, const char *name)
{
    for (const Elf64_Dyn *entry = object->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag && names_are_equal(object->strings + entry->d_un.d_val, name))
            return true;
    return false;
}

static const uint32_t *buckets_of(const struct gnu_hash *table)
{
    return (const uint32_t *)&table->filter[table->filter_words];
}

static uint32_t stored_hash(const struct gnu_hash *table, uint32_t symbol)
{
    return buckets_of(table)[table->bucket_count + symbol - table->first_symbol];
}

uint32_t elf_symbol_count(const struct elf_object *object)
{
    const struct gnu_hash *table = (const struct gnu_hash *)object->gnu_hash;
    if (!table)
        return object->sysv_hash ? object->sysv_hash[1] : 0;
    uint32_t last = 0;
    for (uint32_t i = table->bucket_count; i > 0 && !last; i--)
        last = buckets_of(table)[i - 1];
    if (!last)
        return table->first_symbol;
    while (!(stored_hash(table, last) & 1))
        last++;
    return last + 1;
}

bool elf_imports(const struct elf_object *object, const char *name)
{
    for (uint32_t i = 1, count = elf_symbol_count(object); i < count; i++)
        if (object->symbols[i].st_shndx == SHN_UNDEF &&
            names_are_equal(object->strings + object->symbols[i].st_name, name))
            return true;
    return false;
}

static bool has_version(const struct elf_object *object, uint32_t symbol, const char *version)
{
    Elf64_Half index = object->symbol_versions ? object->symbol_versions[symbol] : VER_NDX_GLOBAL;
    if (!version || index <= VER_NDX_GLOBAL)
        return !(index & VERSION_HIDDEN);
    for (const Elf64_Verdef *entry = object->versions; entry;
         entry = entry->vd_next ? (const void *)entry + entry->vd_next : NULL) {
        const Elf64_Verdaux *name = (const void *)entry + entry->vd_aux;
        if (entry->vd_ndx == (index & ~VERSION_HIDDEN))
            return names_are_equal(object->strings + name->vda_name, version);
    }
    return false;
}

static bool defines(const struct elf_object *object, uint32_t index, const char *name,
                    const char *version)
{
    const Elf64_Sym *symbol = &object->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && symbol->st_value &&
           names_are_equal(object->strings + symbol->st_name, name) &&
           has_version(object, index, version);
}

static Elf64_Sym *find_by_gnu_hash(const struct elf_object *object, const char *name,
                                   const char *version)
{
    const struct gnu_hash *table = (const struct gnu_hash *)object->gnu_hash;
    uint32_t hash = 5381;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        hash = hash * 33 + *c;
    if (!table->bucket_count || !(table->filter[hash / 64 % table->filter_words] >> hash % 64 & 1))
        return NULL;
    for (uint32_t i = buckets_of(table)[hash % table->bucket_count]; i; i++) {
        uint32_t stored = stored_hash(table, i);
        if ((stored | 1) == (hash | 1) && defines(object, i, name, version))
            return &object->symbols[i];
        if (stored & 1)
            break;
    }
    return NULL;
}

static Elf64_Sym *find_by_sysv_hash(const struct elf_object *object, const char *name,
                                    const char *version)
{
    uint32_t bucket_count = object->sysv_hash[0], hash = 0;
    const uint32_t *buckets = object->sysv_hash + 2, *next = buckets + bucket_count;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
        hash = (hash << 4) + *c;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    for (uint32_t i = bucket_count ? buckets[hash % bucket_count] : 0; i; i = next[i])
        if (defines(object, i, name, version))
            return &object->symbols[i];
    return NULL;
}

Elf64_Sym *elf_find(const struct elf_object *object, const char *name, const char *version)
{
    if (object->gnu_hash)
        return find_by_gnu_hash(object, name, version);
    return object->sysv_hash ? find_by_sysv_hash(object, name, version) : NULL;
}

void *elf_address(const struct elf_object *object, const Elf64_Sym *symbol)
{
    if (!symbol)
        return NULL;
    void *address = (void *)(object->bias + symbol->st_value);
    bool indirect = ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
    return indirect ? resolve_indirect_function(address) : address;
}

bool elf_is_function(const Elf64_Sym *symbol)
{
    int type = ELF64_ST_TYPE(symbol->st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC;
}

/* Sets `end` too. Both are NULL if there is no such table. */
static const void *table_of(const struct elf_object *object, Elf64_Sxword tag,
                            Elf64_Sxword size_tag, const void **end)
{
    const char *start = NULL;
    size_t size = 0;
    for (const Elf64_Dyn *entry = object->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            start = pointer_in(object, entry);
        else if (entry->d_tag == size_tag)
            size = entry->d_un.d_val;
    *end = start ? start + size : NULL;
    return start;
}

static void visit_table(const struct elf_object *object, Elf64_Sxword tag, Elf64_Sxword size_tag,
                        elf_relocation_visitor *visit, const void *context)
{
    const void *end;
    for (const Elf64_Rela *entry = table_of(object, tag, size_tag, &end); entry != end; entry++) {
        const Elf64_Sym *symbol = &object->symbols[ELF64_R_SYM(entry->r_info)];
        visit(&(struct elf_relocation){ELF64_R_TYPE(entry->r_info),
                                       (uintptr_t *)(object->bias + entry->r_offset), symbol,
                                       object->strings + symbol->st_name, entry->r_addend},
              context);
    }
}

/* An even entry is a place, and an odd one has a bit for each of the 63 words that follow. */
static void visit_packed(const struct elf_object *object, elf_relocation_visitor *visit,
                         const void *context)
{
    const void *end;
    uintptr_t *next = NULL;
    for (const uint64_t *entry = table_of(object, TAG_RELR, TAG_RELR_SIZE, &end); entry != end;
         entry++) {
        bool is_bitmap = *entry & 1;
        uintptr_t *place = is_bitmap ? next : (uintptr_t *)(object->bias + *entry);
        next = place + (is_bitmap ? 63 : 1);
        for (uint64_t bits = is_bitmap ? *entry >> 1 : 1; bits && place; bits >>= 1, place++)
            if (bits & 1)
                visit(&(struct elf_relocation){RELOCATION_RELATIVE, place, object->symbols, "",
                                               (int64_t)*place},
                      context);
    }
}

void elf_for_each_relocation(const struct elf_object *object, elf_relocation_visitor *visit,
                             const void *context)
{
    visit_table(object, DT_RELA, DT_RELASZ, visit, context);
    visit_table(object, DT_JMPREL, DT_PLTRELSZ, visit, context);
    visit_packed(object, visit, context);
}
