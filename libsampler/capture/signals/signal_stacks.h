#pragma once

#include <stdbool.h>

/* Whether the caller runs on the alternate stack that the program set, unknown to the kernel. */
bool is_on_program_signal_stack(void);

/* False if the program's calls go straight to libc, as they do after a dlopen of the library. */
bool wrappers_are_active(void);
