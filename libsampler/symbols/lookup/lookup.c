#include "symbols/lookup/lookup.h"

#include "format/search.h"

static struct place *first_place_from(struct places run, uint64_t address)
{
    if (run.begin == run.end || address > run.end[-1].address)
        return run.end;
    return run.begin + PARTITION_POINT(i, run.end - run.begin, run.begin[i].address < address);
}

struct places places_between(struct places all, uint64_t start, uint64_t end)
{
    all.begin = first_place_from(all, start);
    bool any = all.begin != all.end && all.begin->address < end;
    return (struct places){all.begin, any ? first_place_from(all, end) : all.begin};
}

void lookup_note(struct lookup *lookup, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_atomic_pointer_compare_and_exchange(&lookup->note, NULL, note))
        g_free(note);
}
