/* Calls work() through CPython's perf trampoline, at the very start of a mapping. x86-64 only. */
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

__attribute__((noinline)) static void work(void)
{
    while (clock() < CLOCKS_PER_SEC / 10)
        for (volatile int i = 0; i < 100000; i++) {
        }
}

int main(void)
{
    /* sub $8, %rsp; call *%rcx; add $8, %rsp; ret */
    static const char code[] = "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3";
    size_t page = sysconf(_SC_PAGESIZE);
    char *start =
        (char *)mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + page;
    if (mprotect(start, page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return 1;
    memcpy(start, code, sizeof code);
    ((void (*)(int, int, int, void (*)(void)))start)(0, 0, 0, work);
    return 0;
}
