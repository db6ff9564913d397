/* Children of one parent that all allocate alike, as a forking server's do. */
#include "scenario.h"

enum { CHILDREN = 200, BLOCKS = 256, BLOCK_SIZE = 128 };

static void *volatile block;

NOINLINE static void serve(void)
{
    for (int i = 0; i < BLOCKS; i++) {
        block = malloc(BLOCK_SIZE);
        free(block);
    }
}

SCENARIO(alike)
{
    block = malloc(1);
    for (int i = 0; i < CHILDREN; i++) {
        pid_t child = fork();
        if (child == 0) {
            serve();
            _exit(0);
        }
        require_success_of(child);
    }
    printf("%d\n", CHILDREN * BLOCKS * BLOCK_SIZE);
}
