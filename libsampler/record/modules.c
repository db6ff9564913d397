#include "record/modules.h"

#include "format/hash.h"
#include "record/blocks.h"

#include <string.h>

enum { LONGEST_CHAIN = 4096 };

enum { FIELDS_SIZE = offsetof(struct module_block, path) - sizeof(struct block) };

/* Everything after the block's header that tells one module from another. */
static void copy_identity(char identity[FIELDS_SIZE], const struct module_block *module)
{
    memcpy(identity, &module->block + 1, FIELDS_SIZE);
    identity[offsetof(struct module_block, file_state) - sizeof(struct block)] = 0;
}

static recording_ref *chain_of(const struct writer *writer, const struct module_block *wanted,
                               const char *path)
{
    char identity[FIELDS_SIZE];
    copy_identity(identity, wanted);
    uint64_t hash = hash_bytes(hash_bytes(0, identity, FIELDS_SIZE), path, strlen(path) + 1);
    return &writer->recording->module_index[hash % MODULE_INDEX_SIZE];
}

struct module_block *writer_find_module(const struct writer *writer,
                                        const struct module_block *wanted, const char *path,
                                        size_t image_size)
{
    size_t path_size = strlen(path) + 1, size = sizeof *wanted + path_size + image_size;
    char identity[FIELDS_SIZE], other[FIELDS_SIZE];
    copy_identity(identity, wanted);
    recording_ref ref = __atomic_load_n(chain_of(writer, wanted, path), __ATOMIC_ACQUIRE);
    struct module_block *module;
    for (int i = 0; i < LONGEST_CHAIN && (module = writer_record_at(writer, ref, size)); i++) {
        copy_identity(other, module);
        if (module->block.count == path_size + image_size &&
            memcmp(other, identity, FIELDS_SIZE) == 0 && memcmp(module->path, path, path_size) == 0)
            return module;
        ref = module->block.next;
    }
    return NULL;
}

recording_ref writer_add_module(const struct writer *writer, const struct module_block *wanted,
                                const char *path, const void *image, size_t image_size)
{
    struct module_block *module = writer_find_module(writer, wanted, path, image_size);
    if (module)
        return writer_ref_of(writer, module);
    size_t path_size = strlen(path) + 1, size = sizeof *wanted + path_size + image_size;
    if (!(module = block_allocate(writer, size, 0)))
        return 0;
    memcpy(&module->block + 1, &wanted->block + 1, FIELDS_SIZE);
    memcpy(module->path, path, path_size);
    if (image)
        memcpy(module->path + path_size, image, image_size);
    module->block.count = path_size + image_size;
    recording_ref ref = block_publish(writer, &module->block, BLOCK_MODULE);
    recording_ref *chain = chain_of(writer, wanted, path);
    recording_ref first = __atomic_load_n(chain, __ATOMIC_ACQUIRE);
    do
        module->block.next = first;
    while (!__atomic_compare_exchange_n(chain, &first, ref, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED));
    return ref;
}

recording_ref writer_add_anonymous_module(const struct writer *writer, int pid)
{
    const struct module_block module = {.kind = MODULE_ANONYMOUS, .pid = pid};
    return writer_add_module(writer, &module, "[anonymous]", NULL, 0);
}

recording_ref writer_add_gap_module(const struct writer *writer)
{
    const struct module_block module = {.kind = MODULE_GAP};
    return writer_add_module(writer, &module, "", NULL, 0);
}
