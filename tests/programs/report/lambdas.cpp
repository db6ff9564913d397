// One lambda calls another. Both are inlined, and gcc gives them the same name.
#include <ctime>

static __attribute__((noinline)) long spin(long ticks)
{
    while (clock() < ticks)
        continue;
    return clock();
}

int main()
{
    auto inner = [](long ticks) { return spin(ticks); };                           // INNER
    auto outer = [&](long tenths) { return inner(tenths * CLOCKS_PER_SEC / 10); }; // OUTER
    return outer(1) == 0;
}
