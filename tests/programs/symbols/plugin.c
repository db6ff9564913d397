#include "spin.h"

#ifndef BALLAST
#define BALLAST 0
#endif

static volatile int sink;
const char ballast[BALLAST + 1] = {1};

APART static void plugin_inner(void)
{
    SPIN(sink, 100000);
}

void plugin_work(void)
{
    FOR_MILLISECONDS(100) plugin_inner();
}

int main(void)
{
    plugin_work();
    return 0;
}
