/* longjmp and its relatives, by which a signal handler may leave a wrapped call. */
#include "capture/signals/signal_stacks.h"
#include "capture/wrappers/calls.h"

#define WRAP_JUMP(function)                                                                        \
    DECLARE_REAL(function);                                                                        \
    EXPORT void wrap_##function(void *place, int value) __asm__(#function);                        \
    EXPORT void wrap_##function(void *place, int value)                                            \
    {                                                                                              \
        calls_abandon();                                                                           \
        ((void (*)(void *, int))address_of_real(&real_##function))(place, value);                  \
    }

WRAP_JUMP(longjmp)
WRAP_JUMP(_longjmp)
WRAP_JUMP(siglongjmp)

/* It refuses to jump down the stack unless the kernel says that it is on the alternate one. */
DECLARE_REAL(__longjmp_chk);
EXPORT void wrap_checked_longjmp(void *place, int value) __asm__("__longjmp_chk");
EXPORT void wrap_checked_longjmp(void *place, int value)
{
    calls_abandon();
    void (*jump)(void *, int) =
        address_of_real(is_on_program_signal_stack() ? &real_siglongjmp : &real___longjmp_chk);
    jump(place, value);
}
