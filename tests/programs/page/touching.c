/* One line touches fresh pages, one makes system calls, and one is reached by a tail call. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { PAGE = 4096, SIZE = 16 << 20, ROUNDS = 30 };

static char buffer[1 << 20];

APART static void touch(volatile char *memory)
{
    for (int at = 0; at < SIZE; at += PAGE)
        memory[at] = 1;
}

APART static void count(int limit)
{
    for (volatile int i = 0; i < limit; i = i + 1)
        continue;
}

APART static void hand_over(int limit)
{
    count(2 * limit);
}

int main(void)
{
    int noise = open("/dev/urandom", O_RDONLY);
    for (int round = 0; round < ROUNDS; round++) {
        char *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(memory, SIZE, MADV_NOHUGEPAGE);
        touch(memory);
        munmap(memory, SIZE);
        if (read(noise, buffer, sizeof buffer) < 0)
            return 1;
        hand_over(1000000 + round);
    }
}
