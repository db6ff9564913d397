/* Prints every stack of a saved profile, innermost frame first.
 *
 *     cc walk.c $(pkg-config --cflags --libs sprof) -o walk && ./walk sprof.data */
#include <inttypes.h>
#include <sprof.h>

static void print_frames(const sprof_profile *profile, uint64_t id)
{
    struct sprof_frame frame = {.size = sizeof frame};
    for (; sprof_get_frame(profile, id, &frame) == 0; id = frame.caller) {
        if (frame.function && frame.file)
            printf("    %s  %s:%" PRIu32 "\n", frame.function, frame.file, frame.line);
        else
            printf("    %s+%#" PRIx64 "\n", frame.module, frame.address);
    }
}

int main(int argc, char **argv)
{
    sprof_profile *profile;
    if (sprof_load(argc > 1 ? argv[1] : "sprof.data", &profile) < 0) {
        fprintf(stderr, "%s\n", sprof_error());
        return 1;
    }
    struct sprof_stack stack = {.size = sizeof stack};
    for (size_t i = 0; sprof_get_stack(profile, i, &stack) == 0; i++) {
        printf("%" PRIu64 " on %s\n", stack.samples, stack.thread);
        print_frames(profile, stack.innermost);
    }
    sprof_profile_free(profile);
    return 0;
}
