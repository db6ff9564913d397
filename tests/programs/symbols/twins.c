/* Functions of the same code, for a linker to fold. */
#include "spin.h"

volatile int sink;

#define TWIN(name)                                                                                 \
    APART void name(int n)                                                                         \
    {                                                                                              \
        SPIN(sink, n);                                                                             \
    }
TWIN(idle_twin)
TWIN(called_twin)
TWIN(pointed_twin)

void (*volatile pointer)(int) = pointed_twin;

APART int directly(void)
{
    FOR_MILLISECONDS(50) called_twin(100000);
    return 0;
}
APART int indirectly(void)
{
    FOR_MILLISECONDS(50) pointer(100000);
    return 0;
}

int main(void)
{
    idle_twin(sink);
    return directly() + indirectly();
}
