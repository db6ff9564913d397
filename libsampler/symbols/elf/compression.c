#include "symbols/elf/compression.h"

#include "profile/huge_pages.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

enum packing { PLAIN, PACKED_ZLIB = 1, PACKED_ZSTD = 2 }; /* as ELFCOMPRESS_ numbers them */

enum {
    GREATEST_RATIO = 1032, /* deflate's; a size beyond it is taken for damage */
    LARGEST_MINI_DEBUG_INFO = 1 << 29,
};

struct packed {
    enum packing packing;
    struct cursor bytes;
    uint64_t size;
};

static struct packed describe(const struct elf_section *section)
{
    struct cursor stored = section->stored;
    if (section->header.sh_flags & SHF_COMPRESSED) {
        uint64_t type = cursor_integer(stored, offsetof(Elf64_Chdr, ch_type), sizeof(Elf64_Word));
        if (type != PACKED_ZLIB && type != PACKED_ZSTD)
            return (struct packed){0};
        return (struct packed){type, cursor_from(stored, sizeof(Elf64_Chdr)),
                               cursor_integer(stored, offsetof(Elf64_Chdr, ch_size), 8)};
    }
    /* The older way: "ZLIB", then the size in big-endian order. */
    if (g_str_has_prefix(section->name, ".zdebug_"))
        return (struct packed){PACKED_ZLIB, cursor_from(stored, 12),
                               __builtin_bswap64(cursor_integer(stored, 4, 8))};
    return (struct packed){PLAIN, stored, stored.size};
}

uint64_t section_unpacked_size(const struct elf_section *section)
{
    struct packed packed = describe(section);
    return packed.size / GREATEST_RATIO < packed.bytes.size ? packed.size : 0;
}

static bool unpack_into(uint8_t *memory, struct packed packed)
{
    if (packed.packing == PACKED_ZSTD)
        return ZSTD_decompress(memory, packed.size, packed.bytes.data, packed.bytes.size) ==
               packed.size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool whole =
        inflater && libdeflate_zlib_decompress(inflater, packed.bytes.data, packed.bytes.size,
                                               memory, packed.size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return whole;
}

struct cursor section_unpack(const struct elf_section *section)
{
    struct packed packed = describe(section);
    if (packed.packing == PLAIN)
        return packed.bytes;
    uint8_t *memory = g_try_malloc(section_unpacked_size(section));
    prefer_huge_pages(memory, packed.size);
    if (!memory || !unpack_into(memory, packed))
        return (struct cursor){0};
    return (struct cursor){.data = memory, .size = packed.size};
}

static GBytes *unpack_xz(struct cursor packed)
{
    for (size_t size = 16 * packed.size; size <= LARGEST_MINI_DEBUG_INFO; size *= 2) {
        g_autofree uint8_t *memory = g_malloc(size);
        uint64_t memory_limit = LARGEST_MINI_DEBUG_INFO;
        size_t read = 0, written = 0;
        lzma_ret result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.data, &read,
                                                    packed.size, memory, &written, size);
        if (result == LZMA_OK)
            return g_bytes_new_take(g_steal_pointer(&memory), written);
        if (result != LZMA_BUF_ERROR)
            break;
    }
    return NULL;
}

struct elf_file *open_mini_debug_info(const struct elf_file *program)
{
    const struct elf_section *section = elf_file_section(program, ".gnu_debugdata");
    g_autoptr(GBytes) image = section ? unpack_xz(section->stored) : NULL;
    return image ? elf_file_from_memory(program->path, image) : NULL;
}
