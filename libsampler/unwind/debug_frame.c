#include "unwind/debug_frame.h"

#include "arch/cpu.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { MOST_SECTIONS = 96, MOST_NAME_BYTES = 2048, LARGEST_SECTION = 128 << 20 };

/* How an entry of 32-bit DWARF starts. */
struct entry_header {
    uint32_t length; /* of what follows it */
    uint32_t common; /* the offset of its CIE, or IS_COMMON */
};
#define IS_COMMON UINT32_MAX
enum { LEAST_FUNCTION_ENTRY = sizeof(struct entry_header) + 2 * sizeof(uint64_t) };

struct index_entry {
    int32_t address, offset;
};

static bool read_all(int fd, void *bytes, size_t size, uint64_t offset)
{
    return raw_syscall(SYS_pread64, fd, (long)bytes, (long)size, (long)offset, 0, 0) == (long)size;
}

static bool find_section(int fd, Elf64_Shdr *found)
{
    Elf64_Ehdr elf = {0};
    Elf64_Shdr sections[MOST_SECTIONS] = {0};
    char names[MOST_NAME_BYTES + sizeof ".debug_frame"] = "";
    if (!read_all(fd, &elf, sizeof elf, 0) || elf.e_ident[EI_CLASS] != ELFCLASS64 ||
        elf.e_shnum > MOST_SECTIONS || elf.e_shstrndx >= elf.e_shnum ||
        !read_all(fd, sections, elf.e_shnum * sizeof *sections, elf.e_shoff))
        return false;
    const Elf64_Shdr *strings = &sections[elf.e_shstrndx];
    if (strings->sh_size > MOST_NAME_BYTES ||
        !read_all(fd, names, strings->sh_size, strings->sh_offset))
        return false;
    *found = (Elf64_Shdr){0};
    for (const Elf64_Shdr *section = sections; section < sections + elf.e_shnum; section++) {
        const char *name = &names[section->sh_name < MOST_NAME_BYTES ? section->sh_name : 0];
        /* Go's tables say nothing of frame pointers, or of where a goroutine's stack ends. */
        if (memcmp(name, ".gopclntab", sizeof ".gopclntab") == 0)
            return false;
        if (memcmp(name, ".debug_frame", sizeof ".debug_frame") == 0)
            *found = *section;
    }
    return found->sh_type == SHT_PROGBITS && !(found->sh_flags & SHF_COMPRESSED) &&
           found->sh_size <= LARGEST_SECTION;
}

/* Version 4 has two sizes after the empty augmentation string, which libunwind does not expect. The
 * bytes that come free at the end become DW_CFA_nop. */
static void drop_sizes(uint8_t *body, size_t size)
{
    if (size < 4 || body[0] != 4 || body[1] != '\0')
        return;
    body[0] = 3;
    for (size_t i = 2; i < size; i++)
        body[i] = i + 2 < size ? body[i + 2] : 0;
}

static void rewrite_entries(struct debug_frame *table, uint64_t size, struct index_entry *index)
{
    struct entry_header header;
    for (uint64_t at = 0; at + sizeof header <= size; at += sizeof header.length + header.length) {
        uint8_t *entry = &table->bytes[at];
        memcpy(&header, entry, sizeof header);
        uint64_t entry_size = sizeof header.length + (uint64_t)header.length, address;
        if (entry_size > size - at)
            return;
        if (entry_size < sizeof header)
            continue;
        if (header.common == IS_COMMON) {
            drop_sizes(entry + sizeof header, entry_size - sizeof header);
            header.common = 0;
        } else if (entry_size >= LEAST_FUNCTION_ENTRY && header.common < at) {
            header.common = at + sizeof header.length - header.common;
            /* The linker leaves 0 or -1 for a function that it has dropped. */
            memcpy(&address, entry + sizeof header, sizeof address);
            if (address - 1 < INT32_MAX)
                index[table->function_count++] =
                    (struct index_entry){(int32_t)address, (int32_t)at};
        }
        memcpy(entry, &header, sizeof header);
    }
}

static void sift_down(struct index_entry *heap, size_t root, size_t count)
{
    const struct index_entry moved = heap[root];
    for (size_t child; (child = 2 * root + 1) < count; root = child) {
        child += child + 1 < count && heap[child + 1].address > heap[child].address;
        if (heap[child].address <= moved.address)
            break;
        heap[root] = heap[child];
    }
    heap[root] = moved;
}

/* A heap sort, since qsort would call the program's malloc. */
static void sort_index(struct index_entry *index, size_t count)
{
    for (size_t root = count / 2; root-- > 0;)
        sift_down(index, root, count);
    while (count-- > 1) {
        const struct index_entry largest = index[0];
        index[0] = index[count];
        index[count] = largest;
        sift_down(index, 0, count);
    }
}

struct debug_frame *debug_frame_load(int fd)
{
    Elf64_Shdr section;
    if (!find_section(fd, &section))
        return NULL;
    uint64_t index_offset = (section.sh_size + 7) / 8 * 8;
    uint64_t size =
        index_offset + section.sh_size / LEAST_FUNCTION_ENTRY * sizeof(struct index_entry);
    uint64_t mapped_size = sizeof(struct debug_frame) + size;
    long mapped = raw_syscall(SYS_mmap, 0, (long)mapped_size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped < 0)
        return NULL;
    struct debug_frame *table = (struct debug_frame *)mapped;
    *table = (struct debug_frame){mapped_size, size, index_offset, 0};
    if (!read_all(fd, table->bytes, section.sh_size, section.sh_offset)) {
        debug_frame_free(table);
        return NULL;
    }
    struct index_entry *index = (struct index_entry *)&table->bytes[index_offset];
    rewrite_entries(table, section.sh_size, index);
    sort_index(index, table->function_count);
    return table;
}

void debug_frame_free(struct debug_frame *table)
{
    if (table)
        raw_syscall(SYS_munmap, (long)table, (long)table->mapped_size, 0, 0, 0, 0);
}
