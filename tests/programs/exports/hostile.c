/* Takes its argument as the name of its thread and of a zone. The test renames `victim` and the
 * source file to match. */
#define SPROF_ENABLE_ZONES
#include <sprof.h>
#include <sys/prctl.h>

__attribute__((noinline)) void victim(void)
{
    for (volatile long turn = 0; turn < 150000000; turn++) {
    }
}

int main(int argc, char **argv)
{
    prctl(PR_SET_NAME, argv[argc - 1]);
    SPROF_ZONE(argv[argc - 1]);
    victim();
}
