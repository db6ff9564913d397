/* Bounds on a worker's CPU time and memory, so that damaged data cannot make it run away. */
#pragma once

#include <stdint.h>

/* Sets the bounds that any small file fits in. Going past them ends the process. */
void limit_this_process(void);

/* Widens them to suit `size` more bytes of input. Any thread may call it. */
void allow_work_on(uint64_t size);
