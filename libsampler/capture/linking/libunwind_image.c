#include "capture/linking/libunwind_image.h"

#include "arch/abi.h"
#include "arch/cpu.h"
#include "capture/linking/binding.h"
#include "capture/linking/elf_object.h"

#include <sys/mman.h>
#include <sys/syscall.h>

/* Its segments, each at its own distance from the first; see libunwind_image.awk. */
extern const Elf64_Ehdr libunwind_image __attribute__((visibility("hidden")));
static struct elf_object image;

static long succeed(void)
{
    return 0;
}

static long fail(void)
{
    return -1;
}

static int *private_errno(void)
{
    static int error;
    return &error;
}

static long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    bool is_wanted = number == SYS_mmap || number == SYS_munmap;
    long result = is_wanted ? raw_syscall(number, a, b, c, d, e, f) : -1;
    return result < 0 ? -1 : result;
}

static long map(long address, long size, long protection, long flags, long fd, long offset)
{
    return system_call(SYS_mmap, address, size, protection, flags, fd, offset);
}

/* For its one address space, which lasts. */
static void *allocate(size_t size)
{
    static uint64_t space[(256 << 10) / sizeof(uint64_t)];
    return size <= sizeof space ? space : NULL;
}

static void *allocate_zeroed(size_t count, size_t size)
{
    return allocate(count * size);
}

/* Some CPUs keep this in a variable of the loader's. */
static uintptr_t stack_guard = 0xff0a0d00;

/* What it gets in place of libc's. It runs only with signals blocked, and our accessors check its
 * reads, so it needs neither masks nor its own ways to probe memory. */
static const struct {
    const char *name;
    void *function;
} replacements[] = {
    {"sigprocmask", succeed},
    {"pthread_sigmask", succeed},
    {"pipe2", fail},
    {"mincore", fail},
    {"msync", fail},
    {"syscall", system_call},
    {"mmap", map},
    {"malloc", allocate},
    {"calloc", allocate_zeroed},
    {"free", succeed},
    {"__errno_location", private_errno},
    {"__stack_chk_guard", &stack_guard},
};

/* NULL for what only its other uses need, such as liblzma. */
static void *import(const char *name)
{
    for (size_t i = 0; i < sizeof replacements / sizeof *replacements; i++)
        if (names_are_equal(name, replacements[i].name))
            return replacements[i].function;
    return libc_symbol(name);
}

static void relocate(const struct elf_relocation *relocation, const void *unused)
{
    (void)unused;
    const Elf64_Sym *symbol = relocation->symbol;
    uint32_t type = relocation->type;
    if (type == RELOCATION_RELATIVE)
        *relocation->place = image.bias + relocation->addend;
    if (type == RELOCATION_ABSOLUTE || type == RELOCATION_GOT || type == RELOCATION_PLT)
        *relocation->place =
            (uintptr_t)(symbol->st_shndx ? elf_address(&image, symbol) : import(relocation->name)) +
            relocation->addend;
}

bool libunwind_image_relocate(void)
{
    static bool is_relocated;
    if (is_relocated)
        return true;
    uintptr_t bias = (uintptr_t)&libunwind_image;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(bias + libunwind_image.e_phoff);
    for (const Elf64_Phdr *segment = segments; segment < segments + libunwind_image.e_phnum;
         segment++) {
        uintptr_t start = bias + segment->p_vaddr, page = start - start % page_size();
        if (segment->p_type == PT_DYNAMIC)
            image = elf_object_at(bias, (const Elf64_Dyn *)start);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W &&
            raw_syscall(SYS_mprotect, (long)page, (long)(start + segment->p_memsz - page),
                        PROT_READ | PROT_WRITE, 0, 0, 0) != 0)
            return false;
    }
    elf_for_each_relocation(&image, relocate, NULL);
    return is_relocated = true;
}

void *libunwind_image_symbol(void *unused, const char *name)
{
    (void)unused;
    return elf_address(&image, elf_find(&image, name, NULL));
}
