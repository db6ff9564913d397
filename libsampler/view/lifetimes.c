#include "view/lifetimes.h"

#include "format/search.h"
#include "profile/compare.h"

struct lifetime {
    uint64_t start_ns, end_ns;
    uint64_t before_ns; /* the length of all earlier ones */
};

static int compare_starts(const void *left, const void *right)
{
    return ASCENDING(((const struct lifetime *)left)->start_ns,
                     ((const struct lifetime *)right)->start_ns);
}

GArray *lifetimes_of(const struct profile *profile, const bool *chosen)
{
    GArray *lifetimes = g_array_new(false, false, sizeof(struct lifetime));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, thread); i++) {
        const struct profile_thread *thread = PROFILE_AT(profile, thread, i);
        struct lifetime life = {thread->start_ns, MAX(thread->start_ns, thread->end_ns), 0};
        if (chosen[i])
            g_array_append_val(lifetimes, life);
    }
    g_array_sort(lifetimes, compare_starts);
    struct lifetime *all = (struct lifetime *)lifetimes->data;
    uint32_t last = 0;
    for (uint32_t i = 1; i < lifetimes->len; i++) {
        if (all[i].start_ns <= all[last].end_ns) {
            all[last].end_ns = MAX(all[last].end_ns, all[i].end_ns);
            continue;
        }
        all[i].before_ns = all[last].before_ns + all[last].end_ns - all[last].start_ns;
        all[++last] = all[i];
    }
    return g_array_set_size(lifetimes, MIN(lifetimes->len, last + 1));
}

static uint64_t lived_before(const GArray *lifetimes, uint64_t time_ns)
{
    const struct lifetime *all = (const struct lifetime *)lifetimes->data;
    const struct lifetime *last =
        all + PARTITION_POINT(i, lifetimes->len - 1, all[i + 1].start_ns <= time_ns);
    return last->before_ns + CLAMP(time_ns, last->start_ns, last->end_ns) - last->start_ns;
}

bool lifetimes_accompany(const GArray *lifetimes, const struct profile_thread *thread)
{
    if (lifetimes->len == 0)
        return false;
    uint64_t end_ns = MAX(thread->start_ns, thread->end_ns);
    uint64_t shared_ns =
        lived_before(lifetimes, end_ns) - lived_before(lifetimes, thread->start_ns);
    return shared_ns >= (end_ns - thread->start_ns) / 2;
}
