/* The lines marked HEAVY and LIGHT take 60% and 20% of the time, and the one marked CALL the rest,
 * in a library. Each marked line holds a whole loop. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#define UNTIL(milliseconds) while (clock() < (milliseconds) * (CLOCKS_PER_SEC / 1000))
#define SPIN() for (volatile int i = 0; i < 100000; i++)

static char buffer[1 << 20];
static volatile size_t size = sizeof buffer;

__attribute__((noinline)) static void spin(void)
{
    UNTIL(300) SPIN(); /* HEAVY */
    if (size == 1) {
        puts("first");
        puts("second");
        puts("third");
        puts("fourth");
        puts("fifth");
        puts("sixth: COLD");
        puts("seventh");
        puts("eighth");
        puts("ninth");
        puts("tenth");
    }
    UNTIL(400) SPIN(); /* LIGHT, and a trap for Vim: "other.c", 7: here */
} /* END */

__attribute__((noinline)) static void clear(void)
{
    UNTIL(500) memset(buffer, 1, size); /* CALL */
}

int main(void)
{
    spin(); /* SPIN */
    clear();
    return buffer[0] - 1;
}
