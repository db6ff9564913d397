/* The linker's stubs on each CPU. A profile may come from another CPU than this one. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct stub {
    size_t start, size; /* in its section */
};

static inline uint32_t stub_word(const uint8_t *code)
{
    uint32_t word;
    memcpy(&word, code, sizeof word);
    return word;
}

/* The one that holds `offset`. On aarch64, branch protection adds to the four instructions, and
 * each ends with `br x17` and any padding. */
static inline struct stub stub_around(const Elf64_Shdr *section, unsigned machine,
                                      const uint8_t *code, size_t size, size_t offset)
{
    enum { LONGEST_STUB = 64 };
    const uint32_t jump = 0xd61f0220, padding = 0xd503201f;
    size_t usual = section->sh_entsize == 8 ? 8 : 16;
    size_t start = offset & ~(size_t)3, end = start + 4;
    if (machine != EM_AARCH64 || end > size)
        return (struct stub){offset - offset % usual, usual};
    while (start > 0 && end - start < LONGEST_STUB && stub_word(code + start - 4) != jump &&
           stub_word(code + start - 4) != padding)
        start -= 4;
    while (end + 4 <= size && end - start < LONGEST_STUB && stub_word(code + end - 4) != jump)
        end += 4;
    return (struct stub){start, end - start};
}

/* The slot that `size` bytes of a stub jump through, if they start with the instruction that names
 * it; or 0. */
static inline uint64_t stub_slot(unsigned machine, const uint8_t *code, size_t size,
                                 uint64_t address)
{
    if (machine == EM_X86_64 && size >= 6 && code[0] == 0xff && code[1] == 0x25)
        return address + 6 + (int32_t)stub_word(code + 2);
    if (machine != EM_AARCH64 || size < 8 || address % 4 != 0)
        return 0;
    /* adrp x16, page; ldr x17, [x16, offset] */
    uint32_t page = stub_word(code), load = stub_word(code + 4);
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    int64_t pages = (int64_t)((int32_t)(page << 8) >> 13) * 4 + (page >> 29 & 3);
    return ((address >> 12) + pages) * 4096 + (uint64_t)(load >> 10 & 0xfff) * 8;
}

/* The type of relocation whose addend is the resolver of an indirect function. */
static inline uint32_t resolver_relocation(unsigned machine)
{
    return machine == EM_AARCH64 ? R_AARCH64_IRELATIVE : R_X86_64_IRELATIVE;
}
