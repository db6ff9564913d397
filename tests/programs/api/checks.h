/* What the programs that test the C API share. */
#pragma once

#include "../zones/timing.h"

#include <errno.h>
#include <sprof.h>

#define OK(call) expect(call, 0, #call)
#define FAILS(call, error) expect(call, -(error), #call)
#define AUTO_PROFILE __attribute__((cleanup(free_profile))) sprof_profile *

static inline void expect(int result, int expected, const char *call)
{
    if (result == expected && (result == 0 || *sprof_error()))
        return;
    fprintf(stderr, "%s gave %d: %s\n", call, result, sprof_error());
    abort();
}

static inline void free_profile(sprof_profile **profile)
{
    sprof_profile_free(*profile);
}

static inline sprof_profile *retrieve(void)
{
    sprof_profile *profile;
    OK(sprof_retrieve(&profile));
    return profile;
}

static inline struct sprof_summary summary_of(const sprof_profile *profile)
{
    struct sprof_summary summary = {.size = sizeof summary};
    OK(sprof_get_summary(profile, &summary));
    return summary;
}

static inline uint64_t samples_in(const sprof_profile *profile, const char *function)
{
    uint64_t samples = 0;
    struct sprof_stack stack = {.size = sizeof stack};
    struct sprof_frame frame = {.size = sizeof frame};
    for (size_t i = 0; sprof_get_stack(profile, i, &stack) == 0; i++)
        for (uint64_t id = stack.innermost; sprof_get_frame(profile, id, &frame) == 0;
             id = frame.caller)
            if (frame.function && strcmp(frame.function, function) == 0) {
                samples += stack.samples;
                break;
            }
    return samples;
}
