/* Preloaded into sprof, makes libdwarf fail in the way that FAULT names. */
#include <stdlib.h>
#include <string.h>

static void *volatile kept;

int dwarf_child(void)
{
    const char *fault = getenv("FAULT");
    if (!fault || strcmp(fault, "abort") == 0)
        abort();
    if (strcmp(fault, "crash") == 0)
        *(volatile char *)kept = 0;
    while (strcmp(fault, "grow") == 0) {
        kept = malloc(64 << 20);
        *(volatile char *)kept = 0;
    }
    for (;;)
        kept = NULL;
}
