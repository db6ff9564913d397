#include "tests/unit/support/own_process.h"

#include "format/hash.h"

#include <link.h>

enum { MOST_OBJECTS = 128 };

static struct {
    struct code_object object;
    const Elf64_Phdr *headers, *headers_end;
} loaded[MOST_OBJECTS];
static uint32_t loaded_count;

static int note_object(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct code_object *object = &loaded[loaded_count].object;
    *object = (struct code_object){.bias = info->dlpi_addr, .module = loaded_count + 1};
    loaded[loaded_count].headers = info->dlpi_phdr;
    loaded[loaded_count].headers_end = info->dlpi_phdr + info->dlpi_phnum;
    for (const Elf64_Phdr *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++) {
        uintptr_t start = object->bias + at->p_vaddr;
        if (at->p_type == PT_GNU_EH_FRAME)
            object->unwind_index = start;
        if (at->p_type == PT_LOAD && (at->p_flags & PF_X)) {
            object->start = object->start ?: start;
            object->end = start + at->p_memsz;
        }
    }
    return ++loaded_count == MOST_OBJECTS;
}

/* AddressSanitizer guards the gaps between variables, so writable segments are left out. */
static const void *read_loaded(void *context, uintptr_t address, size_t size)
{
    (void)context;
    for (uint32_t i = 0; i < loaded_count; i++)
        for (const Elf64_Phdr *at = loaded[i].headers; at < loaded[i].headers_end; at++) {
            uintptr_t offset = address - loaded[i].object.bias - at->p_vaddr;
            if (at->p_type == PT_LOAD && !(at->p_flags & PF_W) && offset < at->p_memsz &&
                offset + size <= at->p_memsz + -at->p_memsz % 8)
                return (const void *)address;
        }
    return NULL;
}

static void find_loaded(void *hide_tables, uintptr_t address, struct code_object *object)
{
    *object = (struct code_object){0};
    for (uint32_t i = 0; i < loaded_count; i++)
        if (object_holds(&loaded[i].object, address)) {
            *object = loaded[i].object;
            object->unwind_index = hide_tables ? 0 : object->unwind_index;
            object->fingerprint = mix_hash(object->start, hide_tables ? 1 : 2) | 1;
        }
}

static uint32_t no_module(void *context)
{
    (void)context;
    return 0;
}

struct target own_process_target(bool hide_tables)
{
    static const struct target_ops ops = {
        .read = read_loaded, .find_object = find_loaded, .gap_module = no_module};
    loaded_count = 0;
    dl_iterate_phdr(note_object, NULL);
    return (struct target){.ops = &ops, .context = hide_tables ? loaded : NULL};
}
