/* Looks up one module's addresses in everything that can name them. */
#pragma once

#include "symbols/lookup/lookup.h"

struct lookup_request {
    struct profile_module module;
    const char *kept_path;       /* another way to the file or the perf map, or NULL */
    const char *kept_debug_path; /* likewise, to its debug file */
    const uint64_t *addresses;   /* ascending */
    size_t address_count;
    const bool *by_symbol;    /* for each address, whether DWARF is not wanted; or NULL */
    uint64_t started_unix_ns; /* MODULE_ANONYMOUS: a perf map older than this is another's */
    bool without_dwarf;       /* keep clear of libdwarf: a worker that did not, died */
};

struct lookup lookup_module(const struct lookup_request *request);
