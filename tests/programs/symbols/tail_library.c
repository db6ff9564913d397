#include "spin.h"

static volatile int sink;

APART static int library_leaf(int n)
{
    SPIN(sink, n);
    return sink;
}

int enter_library(int n)
{
    return library_leaf(n + 1);
}
