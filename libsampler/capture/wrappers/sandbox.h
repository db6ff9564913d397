/* A process that installs a seccomp filter under which sampling cannot safely go on is
 * left alone from then on, and so are the programs that it starts. */
#pragma once

#include <stdbool.h>

/* Whether the caller is such a process. */
bool sandbox_confines_caller(void);

/* Just before the call, with its arguments. */
void sandbox_before_prctl(long option, long mode, long filter);
void sandbox_before_seccomp(long operation, long flags, long filter);
