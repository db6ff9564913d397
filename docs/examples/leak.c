/* Answers requests. One line allocates the most, and another leaks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REQUESTS = 200000, REPLY_SIZE = 4096 };

static char *volatile last_error;

__attribute__((noinline)) static size_t answer(int request)
{
    char *reply = malloc(REPLY_SIZE);
    if (!reply)
        abort();
    size_t length = snprintf(reply, REPLY_SIZE, "%0200d", request);
    if (request % 2)
        last_error = strdup(reply);
    free(reply);
    return length;
}

int main(void)
{
    size_t bytes = 0;
    for (int request = 0; request < REQUESTS; request++)
        bytes += answer(request);
    printf("%zu bytes sent\n", bytes);
}
