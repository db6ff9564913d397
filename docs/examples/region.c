/* Profiles one part of a program, prints two views of it, and saves it for the sprof commands.
 *
 *     cc -O2 -g region.c $(pkg-config --cflags --libs sprof) -o region && ./region */
#include <sprof.h>
#include <stdlib.h>

enum { COUNT = 2000000 };
static int numbers[COUNT];

static int compare(const void *left, const void *right)
{
    int a = *(const int *)left, b = *(const int *)right;
    return (a > b) - (a < b);
}

static void check(int result)
{
    if (result < 0) {
        fprintf(stderr, "%s\n", sprof_error());
        exit(1);
    }
}

int main(void)
{
    for (int i = 0; i < COUNT; i++)
        numbers[i] = rand();

    struct sprof_options options = {.size = sizeof options, .rate_hz = 2000};
    check(sprof_start(&options));
    qsort(numbers, COUNT, sizeof *numbers, compare);
    check(sprof_stop());

    sprof_profile *profile;
    check(sprof_retrieve(&profile));
    check(sprof_print(profile, stdout, NULL));
    const char *const flat[] = {"--flat", "--all", "--granularity", "function", NULL};
    struct sprof_print_options view = {.size = sizeof view, .arguments = flat};
    check(sprof_print(profile, stdout, &view));
    check(sprof_save(profile, "region.data"));
    sprof_profile_free(profile);
    return 0;
}
