/* Two threads that wake each other for ever, so that much of their time goes to switching. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int there[2], back[2];

static void pass_on(int from, int to)
{
    for (char ball; read(from, &ball, 1) == 1 && write(to, &ball, 1) == 1;)
        continue;
}

static void *receive(void *unused)
{
    pass_on(there[0], back[1]);
    return unused;
}

int main(void)
{
    pthread_t partner;
    if (pipe(there) || pipe(back) || pthread_create(&partner, NULL, receive, NULL) ||
        write(there[1], "o", 1) != 1)
        return 1;
    puts("ready");
    fflush(stdout);
    pass_on(back[0], there[1]);
    return 0;
}
