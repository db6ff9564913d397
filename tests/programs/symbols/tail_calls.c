/* Each way in which a tail call may or may not be restored. Every leaf is used by one of them. */
#include "spin.h"

volatile int sink, side;
int relay(int n), enter_library(int n);

#define LEAF(name, step)                                                                           \
    APART int name(int n)                                                                          \
    {                                                                                              \
        SPIN(sink, n);                                                                             \
        return sink & (step)&side;                                                                 \
    }
LEAF(chain_leaf, 1)
LEAF(fork_leaf, 2)
LEAF(pointer_leaf, 3)
LEAF(other_leaf, 4)
LEAF(circle_leaf, 5)

static inline __attribute__((always_inline)) int passes_on(int n)
{
    return chain_leaf(n + 1); /* the inlined jump */
}

APART int second(int n)
{
    return passes_on(n + 2);
}

APART int first(int n)
{
    if (side == 7)
        return other_leaf(n);
    return second(n + 3); /* the one jump that fits */
}

APART int joins(int n)
{
    return fork_leaf(n + 4);
}
APART int left(int n)
{
    return joins(n + 5);
}
APART int right(int n)
{
    return joins(n + 6);
}

APART int forks(int n)
{
    if (side)
        return left(n);
    return right(n + 1);
}

int (*volatile pointer)(int) = pointer_leaf;
APART int decoy(int n)
{
    return pointer_leaf(n + 7);
}

APART int through_pointer(int n)
{
    if (side)
        return decoy(n);
    return pointer(n + 1);
}

int circles(int n);
APART int back(int n)
{
    return circles(n - 1);
}

APART int circles(int n)
{
    if (side)
        return back(n);
    return circle_leaf(n + 1);
}

APART int leaves_program(int n)
{
    return relay(n + 8);
}

int main(void)
{
    FOR_MILLISECONDS(40) sink = first(100000);
    FOR_MILLISECONDS(40) sink = forks(100000);
    FOR_MILLISECONDS(40) sink = through_pointer(100000);
    FOR_MILLISECONDS(40) sink = circles(100000);
    FOR_MILLISECONDS(40) sink = leaves_program(100000);
    FOR_MILLISECONDS(40) sink = enter_library(100000);
    return 0;
}
