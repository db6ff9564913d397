#include "mixing.h"

#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) unsigned long knead(struct mixer *mixer)
{
    stir(mixer);
    if (__builtin_expect(mixer->state == mixer->limit, 0)) {
        fprintf(stderr, "%s reached its limit\n", mixer->label);
        abort();
    }
    return fold(mixer->state);
}

/* Long enough that, once a linker has discarded it and moved it to address 0, its debug data
 * overlaps the code that remains. */
unsigned long never_called(struct mixer *mixer)
{
    stir(mixer);
    __asm__ volatile(".skip 40000");
    stir(mixer);
    return mixer->state;
}
