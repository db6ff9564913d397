/* Everything that it can name is markup: a function, its thread, a zone and a line of source. The
 * function's name is only seen without -g, and the line only with it. */
#include <sprof.h>

#include <pthread.h>
#include <time.h>

void markup(void) __asm__("\"f</script><img src=x onerror=alert(1)>&amp;<!--<script>\"");

__attribute__((noinline)) void markup(void)
{
    SPROF_ZONE("<svg onload=alert(2)>\x1b[31m\xff\u202e");
    while (clock() < CLOCKS_PER_SEC / 5) /* </script><img src=x onerror=alert(3)> */
        continue;
}

int main(void)
{
    pthread_setname_np(pthread_self(), "<b>bold</b>");
    markup();
    __asm__ volatile("");
    return 0;
}
