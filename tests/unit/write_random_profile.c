/* Saves a seeded random profile, for end-to-end property tests and benchmarks. */
#include "profile/files/save.h"
#include "tests/unit/support/random_profile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("usage: write_random_profile FILE SEED SAMPLES cpu|wall|heap\n", stderr);
        return 2;
    }
    struct random_shape shape = {.samples = strtoul(argv[3], NULL, 10),
                                 .heap = strcmp(argv[4], "heap") == 0,
                                 .wall = strcmp(argv[4], "wall") == 0};
    g_autoptr(Profile) profile = random_profile(strtoul(argv[2], NULL, 10), &shape);
    g_autoptr(GError) error = NULL;
    g_autofree char *path = profile_save(profile, argv[1], &error);
    if (!path)
        fprintf(stderr, "%s\n", error->message);
    return path ? 0 : 1;
}
