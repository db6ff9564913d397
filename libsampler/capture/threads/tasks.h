/* This process's threads as the kernel knows them. Signal-safe, and free of malloc. */
#pragma once

#include "arch/cpu.h"
#include "format/recording.h"

bool task_is_alive(int tid);

/* Takes no descriptor. 0 without /proc. */
uint32_t tasks_count(void);

/* These open a descriptor for a moment. The first is not reentrant. */
void tasks_for_each(void (*visit)(int tid));
void task_read_name(int tid, char name[THREAD_NAME_SIZE]);

/* Whether it is in our handler, is about to be, or has all signals held as only we hold them. */
bool task_is_in_sampler(int tid);

/* The system call that a thread is blocked in, or -1. Of its registers only rip and rsp are known.
 */
long task_blocked_in(int tid, struct registers *registers);
