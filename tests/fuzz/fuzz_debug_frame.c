/* Any bytes as the .debug_frame of an ELF file, which is otherwise sound unless they say so. */
#include "unwind/debug_frame.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct start {
        Elf64_Ehdr header;
        Elf64_Shdr sections[2];
        char names[16];
    } start = {
        {.e_ident[EI_CLASS] = ELFCLASS64, .e_shoff = sizeof(Elf64_Ehdr), .e_shnum = 2},
        {{.sh_offset = offsetof(struct start, names), .sh_size = sizeof start.names},
         {.sh_name = 1, .sh_type = SHT_PROGBITS, .sh_offset = sizeof start, .sh_size = size}},
        "\0.debug_frame"};
    if (size >= 2 && data[size - 2] < sizeof start)
        ((uint8_t *)&start)[data[size - 2]] ^= data[size - 1];
    int fd = memfd_create("fuzzed", 0);
    if (write(fd, &start, sizeof start) < 0 || write(fd, data, size) < 0)
        abort();
    struct debug_frame *table = debug_frame_load(fd);
    close(fd);
    if (!table)
        return 0;
    const int32_t(*index)[2] = (const void *)&table->bytes[table->index_offset];
    if (table->index_offset + table->function_count * sizeof *index > table->size)
        abort();
    for (uint64_t i = 0; i < table->function_count; i++)
        if ((i && index[i][0] < index[i - 1][0]) || (uint64_t)index[i][1] >= table->index_offset)
            abort();
    debug_frame_free(table);
    return 0;
}
