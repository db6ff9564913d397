#include "perf/kernel_symbols.h"

#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_FUNCTION = 256 << 10, /* further from a symbol lies generated code */
    FIRST_OFFSET = 4096,          /* above the addresses that the format reserves */
    TRAITS_KNOWN = 1 << 7,
};

struct kernel_symbol {
    uint64_t address;
    const char *name;
    uint8_t traits; /* worked out when first needed */
};

static GArray *symbols; /* by address */
static uint64_t base;

static int compare_symbols(const void *left, const void *right)
{
    const struct kernel_symbol *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

/* A line is "ADDRESS TYPE NAME", and perhaps a tab and a module. False if addresses are hidden. */
static bool add_line(char *line, GStringChunk *names)
{
    char *rest;
    struct kernel_symbol symbol = {.address = strtoull(line, &rest, 16)};
    if (strlen(rest) < strlen(" T x") || !strchr("TtWw", rest[1]))
        return true;
    char *name = rest + strlen(" T ");
    if (symbol.address && !g_str_has_prefix(name, "__pfx_")) {
        symbol.name = g_string_chunk_insert_len(names, name, (gssize)strcspn(name, "\t\n"));
        g_array_append_val(symbols, symbol);
    }
    return symbol.address;
}

static void *read_symbols(void *unused)
{
    static GStringChunk *names;
    names = g_string_chunk_new(1 << 20);
    symbols = g_array_new(false, false, sizeof(struct kernel_symbol));
    FILE *file = fopen("/proc/kallsyms", "re");
    if (!file)
        return unused;
    static char buffer[64 << 10];
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    for (char line[1024]; fgets(line, sizeof line, file) && add_line(line, names);)
        continue;
    fclose(file);
    /* The kernel's own come first, and in order; those of its modules do not. */
    base =
        symbols->len ? g_array_index(symbols, struct kernel_symbol, 0).address - FIRST_OFFSET : 0;
    g_array_sort(symbols, compare_symbols);
    return unused;
}

bool kernel_symbols_load(void)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, read_symbols, NULL);
    return symbols->len > 0;
}

unsigned kernel_traits_of(const char *name)
{
    static const struct {
        const char *part;
        enum kernel_trait trait;
    } signs[] = {
        {"entry_SYSCALL", KERNEL_IN_SYSCALL}, {"do_syscall_", KERNEL_IN_SYSCALL},
        {"el0_svc", KERNEL_IN_SYSCALL},       {"page_fault", KERNEL_IN_FAULT},
        {"do_mem_abort", KERNEL_IN_FAULT},    {"futex", KERNEL_AWAITS_LOCK},
        {"semtimedop", KERNEL_AWAITS_LOCK},   {"lock_inode_wait", KERNEL_AWAITS_LOCK},
        {"fcntl_setlk", KERNEL_AWAITS_LOCK},  {"do_lock_file_wait", KERNEL_AWAITS_LOCK},
        {"sys_flock", KERNEL_AWAITS_LOCK},    {"nanosleep", KERNEL_SLEEPS},
        {"sys_pause", KERNEL_SLEEPS},         {"sigsuspend", KERNEL_SLEEPS},
        {"sigtimedwait", KERNEL_SLEEPS},      {"do_wait", KERNEL_SLEEPS},
        {"signal_stop", KERNEL_SLEEPS},       {"kernel_clone", KERNEL_SLEEPS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        const char *found = strstr(name, signs[i].part);
        /* do_wait_for_common is any wait for the disk. */
        if (found && !g_str_has_prefix(found, "do_wait_"))
            return signs[i].trait;
    }
    return 0;
}

struct kernel_function kernel_function_at(uint64_t address)
{
    if (!kernel_symbols_load())
        return (struct kernel_function){.offset = KERNEL_UNNAMED};
    struct kernel_symbol *symbol = (struct kernel_symbol *)symbols->data;
    for (size_t count = symbols->len; count > 1; count -= count / 2)
        symbol += symbol[count / 2].address <= address ? count / 2 : 0;
    if (address - symbol->address > LONGEST_FUNCTION)
        return (struct kernel_function){.offset = KERNEL_UNNAMED};
    uint8_t traits = __atomic_load_n(&symbol->traits, __ATOMIC_RELAXED);
    if (!traits) {
        traits = kernel_traits_of(symbol->name) | TRAITS_KNOWN;
        __atomic_store_n(&symbol->traits, traits, __ATOMIC_RELAXED);
    }
    return (struct kernel_function){symbol->name, symbol->address - base, traits & ~TRAITS_KNOWN};
}

struct kernel_function kernel_function_at_offset(uint64_t offset)
{
    struct kernel_function found = {0};
    if (offset > KERNEL_UNNAMED && kernel_symbols_load())
        found = kernel_function_at(base + offset);
    /* A module may have been loaded or unloaded since. */
    return found.offset == offset ? found : (struct kernel_function){0};
}

void kernel_boot_id(uint8_t id[BOOT_ID_SIZE])
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &text, NULL, NULL);
    memset(id, 0, BOOT_ID_SIZE);
    int digits = 0;
    for (const char *at = text; at && *at && digits < 2 * BOOT_ID_SIZE; at++)
        if (g_ascii_isxdigit(*at)) {
            id[digits / 2] = id[digits / 2] << 4 | g_ascii_xdigit_value(*at);
            digits++;
        }
}
