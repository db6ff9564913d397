/* What a raw recording holds of modules' files. */
#include "profile/raw/reader.h"

struct file_copy {
    uint8_t *bytes;
    uint64_t size, filled;
};

static void file_copy_free(void *data)
{
    struct file_copy *copy = data;
    g_free(copy->bytes);
    g_free(copy);
}

/* `*budget` keeps a damaged recording from asking for more memory than its own size. */
static void add_part(struct raw_reader *reader, const struct raw_block *block, GHashTable *copies,
                     uint64_t *budget)
{
    struct file_part_block part;
    const struct raw_target *owner = raw_target(reader, block->head.owner, BLOCK_MODULE);
    if (!owner || !owner->row_after ||
        !raw_copy_block(reader, block->ref, BLOCK_FILE_PART, &part, sizeof part))
        return;
    struct profile_module *module = PROFILE_AT(reader->profile, module, owner->row_after - 1);
    struct file_copy *copy = g_hash_table_lookup(copies, owner);
    if (!copy && part.file_size && part.file_size <= *budget) {
        *budget -= part.file_size;
        copy = g_memdup2(&(struct file_copy){g_malloc0(part.file_size), part.file_size, 0},
                         sizeof *copy);
        g_hash_table_insert(copies, (void *)owner, copy);
    }
    struct cursor bytes = raw_records(reader, block, sizeof part, 1);
    if (!copy || module->image || module->kind != MODULE_FILE || part.offset > copy->size ||
        bytes.size > copy->size - part.offset)
        return;
    memcpy(copy->bytes + part.offset, bytes.data, bytes.size);
    copy->filled += bytes.size;
    if (copy->filled == copy->size)
        module->image = g_bytes_new_take(g_steal_pointer(&copy->bytes), copy->size);
}

void raw_add_files(struct raw_reader *reader)
{
    g_autoptr(GHashTable) copies = g_hash_table_new_full(NULL, NULL, NULL, file_copy_free);
    uint64_t budget = reader->file.size;
    for (guint i = 0; i < reader->blocks->len; i++) {
        const struct raw_block *block = &g_array_index(reader->blocks, struct raw_block, i);
        struct module_block module;
        if (block->head.kind == BLOCK_FILE_PART)
            add_part(reader, block, copies, &budget);
        else if (raw_copy_block(reader, block->ref, BLOCK_MODULE, &module, sizeof module) &&
                 module.file_state == FILE_ONLY_LOADED)
            raw_module(reader, block->ref);
    }
}
