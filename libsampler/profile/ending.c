#include "profile/ending.h"

#include <string.h>

struct endings profile_endings(const struct profile *profile)
{
    struct endings endings = {0};
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++) {
        struct run_ending ending = PROFILE_AT(profile, run, i)->ending;
        if (ending.kind == ENDING_UNKNOWN)
            continue;
        endings.differ |=
            endings.worst.kind != ENDING_UNKNOWN && !same_ending(ending, endings.worst);
        endings.failed += is_failure(ending);
        if (!is_failure(endings.worst))
            endings.worst = ending;
    }
    return endings;
}

char *ending_describe(struct run_ending ending)
{
    switch (ending.kind) {
    case ENDING_EXIT:
        return g_strdup_printf("with status %u", ending.code);
    case ENDING_SIGNAL:
        return sigabbrev_np(ending.code) ? g_strconcat("by SIG", sigabbrev_np(ending.code), NULL)
                                         : g_strdup_printf("by signal %u", ending.code);
    case ENDING_ABRUPT:
        return g_strdup("without calling exit, as after a crash or a kill");
    default:
        return g_strdup("in a way that was not recorded");
    }
}

char *endings_describe(const struct profile *profile)
{
    struct endings endings = profile_endings(profile);
    g_autofree char *how = ending_describe(endings.worst);
    if (endings.failed > 1)
        return g_strdup_printf("%u runs failed; the first ended %s", endings.failed, how);
    return g_strdup_printf("%s ended %s", endings.differ ? "One run" : "The command", how);
}
