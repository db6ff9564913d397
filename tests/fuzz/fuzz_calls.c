/* Any bytes, as a program's code. */
#include "arch/calls.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (size_t at = 0; (at = code_find_call(data, size, at)) < size; at++) {
        struct call_site site;
        if (!call_site_read(data, size, at, &site))
            continue;
        if (site.source == NUMBER_IN_REGISTER && (site.value < 0 || site.value >= REGISTER_COUNT))
            abort();
        if (site.source == NUMBER_CONSTANT && site.likely_number != site.value)
            abort();
        code_jumps_into_call(data, size, (int64_t)at, site.entries);
    }
    return 0;
}
