/* Wall time through the C API, which starts in a program that is already under way. */
#include "scenario.h"
#include <sprof.h>

static void start(void)
{
    struct sprof_options options = {.size = sizeof options, .clock = SPROF_CLOCK_WALL};
    REQUIRE(sprof_start(&options) == 0);
}

static void save(void)
{
    sprof_profile *profile;
    REQUIRE(sprof_stop() == 0 && sprof_retrieve(&profile) == 0);
    REQUIRE(sprof_save(profile, "sprof.data") == 0);
}

NOINLINE static void *blocked_before(void *unused)
{
    REQUIRE(pause() == 0);
    return unused;
}

NOINLINE static void waiting_for_child(pid_t child)
{
    require_success_of(child);
}

SCENARIO(fork_beside_a_blocked_thread)
{
    start_thread(blocked_before, NULL);
    usleep(200000);
    start();
    usleep(100000);
    pid_t child = fork();
    if (child == 0) {
        usleep(400000);
        _exit(0);
    }
    waiting_for_child(child);
    save();
}
