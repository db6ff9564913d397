#include "capture/handler/file_copies.h"

#include "capture/handler/sampler.h"
#include "record/blocks.h"

#include <elf.h>
#include <linux/mman.h>
#include <string.h>

enum { PART_SIZE = BLOCK_MAX_SIZE - sizeof(struct file_part_block) };

/* The loader maps only part of a file, and not its symbols. But a mapping can be duplicated, and
 * the duplicate grown. NULL on failure. */
static const char *map_whole_file(void *first_page, size_t size)
{
    /* This advice fails on locked memory, which would lose its lock. */
    if (KERNEL(SYS_madvise, first_page, page_size(), MADV_COLD) != 0 ||
        KERNEL(SYS_madvise, first_page, page_size(), MADV_POPULATE_READ) != 0)
        return NULL;
    long page = KERNEL(SYS_mremap, first_page, page_size(), page_size(),
                       MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL);
    if (page < 0)
        return NULL;
    /* The page has moved, and the file's takes its place. A debugger may have changed ours. */
    if (memcmp(first_page, (void *)page, page_size()) != 0) {
        KERNEL(SYS_mremap, page, page_size(), page_size(), MREMAP_MAYMOVE | MREMAP_FIXED,
               first_page);
        return NULL;
    }
    long whole = KERNEL(SYS_mremap, page, page_size(), size, MREMAP_MAYMOVE);
    if (whole < 0)
        KERNEL(SYS_munmap, page, page_size());
    return whole < 0 ? NULL : (const char *)whole;
}

static bool add_parts(recording_ref module, const char *file, size_t size)
{
    for (size_t offset = 0; offset < size; offset += PART_SIZE) {
        size_t count = size - offset < PART_SIZE ? size - offset : PART_SIZE;
        struct file_part_block *part =
            block_allocate(&sampler.writer, sizeof *part + count, module);
        if (!part)
            return false;
        part->file_size = size;
        part->offset = offset;
        part->block.count = count;
        memcpy(part->bytes, file + offset, count);
        block_publish(&sampler.writer, &part->block, BLOCK_FILE_PART);
    }
    return true;
}

/* Most linkers put the section headers last; others put the symbols after them. 0 if unreadable. */
static uint64_t end_of_sections(const char *file, uint64_t headers_end)
{
    const Elf64_Ehdr *elf = (const Elf64_Ehdr *)file;
    uint64_t end = headers_end, start = elf->e_shoff & -page_size();
    if (KERNEL(SYS_madvise, file + start, headers_end - start, MADV_POPULATE_READ) != 0)
        return 0;
    for (size_t i = 0; i < elf->e_shnum; i++) {
        Elf64_Shdr section;
        memcpy(&section, file + elf->e_shoff + i * sizeof section, sizeof section);
        if (section.sh_type != SHT_NOBITS && section.sh_offset + section.sh_size > end)
            end = section.sh_offset + section.sh_size;
    }
    return end;
}

bool file_copy(recording_ref module, void *first_page, size_t limit)
{
    const struct recording_header *recording = sampler.writer.recording;
    const Elf64_Ehdr *elf = first_page;
    uint64_t used = __atomic_load_n(&recording->used, __ATOMIC_RELAXED),
             share = recording->capacity / 4;
    if (used + limit > share)
        limit = used < share ? share - used : 0;
    uint64_t headers_end = elf->e_shoff + elf->e_shnum * sizeof(Elf64_Shdr);
    if (!elf->e_shnum || elf->e_shoff > limit || headers_end > limit || is_forbidden(SYS_munmap))
        return false;
    const char *file = map_whole_file(first_page, limit);
    if (!file)
        return false;
    uint64_t size = end_of_sections(file, headers_end);
    /* Past the end of the file this fails, where reading would raise SIGBUS. */
    bool copied = size && size <= limit &&
                  KERNEL(SYS_madvise, file, size, MADV_POPULATE_READ) == 0 &&
                  add_parts(module, file, size);
    KERNEL(SYS_munmap, file, limit);
    return copied;
}
