/* libdwarf, reading sections that are already in memory. Its versions differ only behind this.
 *
 * A handle is for one thread, and frees only what it holds itself: each DIE, attribute and list
 * must be given back. */
#pragma once

#include "symbols/elf/file.h"

#include <dwarf.h>
#include <libdwarf.h>

enum { MOST_HANDLE_SECTIONS = 12 };

struct handle_section {
    const char *name;
    struct cursor bytes;
    uint64_t address;
};

struct dwarf_handle {
    Dwarf_Debug debug;
    Dwarf_Error error;
    bool *failed;
};

/* NULL if libdwarf will not have the sections. That, and any later error, sets `*failed`. */
struct dwarf_handle *dwarf_handle_open(const struct handle_section *sections, size_t count,
                                       bool *failed);
void dwarf_handle_close(struct dwarf_handle *handle);

void dwarf_handle_free_ranges(struct dwarf_handle *handle, Dwarf_Ranges *ranges,
                              Dwarf_Signed count);

static inline bool dwarf_handle_accept(struct dwarf_handle *handle, int status)
{
    if (status == DW_DLV_ERROR)
        *handle->failed = true;
    return status == DW_DLV_OK;
}

/* Calls a function whose last parameter is an error. False for an error, and for "no entry". */
#define DWARF_CALL(handle, function, ...)                                                          \
    dwarf_handle_accept(handle, function(__VA_ARGS__, &(handle)->error))
