/* A thread that watches for new threads, where no wrapper can: in a program that opened the library
 * with dlopen. Nowhere else do we add a thread. Not thread-safe. */
#pragma once

#include <stdbool.h>

/* Each does nothing if it is so already. */
void watchdog_start(void);
void watchdog_stop(void);

/* In a fork child, where the thread is gone. */
void watchdog_forget(void);
