/* Spends its time two inlined calls deep in another unit. Link it with kneading.c. */
#include "mixing.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    struct mixer mixer = {.rounds = 1000, .limit = argc, .label = argv[0]};
    stir(&mixer);
    mixer.rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 100000000;
    printf("%lu\n", fold(knead(&mixer)));
    return 0;
}
