/* Looks up one module's addresses in everything that can name them. */
#pragma once

#include "symbols/lookup/lookup.h"

/* A caller and the frame below it, as indexes of addresses. One in another module is NO_INDEX. */
struct seen_call {
    uint32_t caller, callee;
};

struct lookup_request {
    struct profile_module module;
    const char *kept_path;       /* another way to the file or the perf map, or NULL */
    const char *kept_debug_path; /* likewise, to its debug file */
    const uint64_t *addresses;   /* ascending */
    size_t address_count;
    const struct seen_call *calls;
    size_t call_count;
    const char *const *exports; /* names that other modules call: NULL, or a NULL-ended list */
    const bool *by_symbol;      /* for each address, whether DWARF is not wanted; or NULL */
    uint64_t started_unix_ns;   /* MODULE_ANONYMOUS: a perf map older than this is another's */
    bool without_dwarf;         /* keep clear of libdwarf: a worker that did not, died */
};

struct lookup lookup_module(const struct lookup_request *request);
