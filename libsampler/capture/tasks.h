/* This process's threads as the kernel knows them. Signal-safe, and free of malloc. */
#pragma once

#include "format/recording.h"

bool task_is_alive(int tid);

/* Takes no descriptor. 0 without /proc. */
uint32_t tasks_count(void);

/* These two open a descriptor for a moment. The first is not reentrant. */
void tasks_for_each(void (*visit)(int tid));
void task_read_name(int tid, char name[THREAD_NAME_SIZE]);
