/* Whether the process has code, outside libc, for a system call that the precise timer's signal
 * could cut short and that no wrapper would see. All loaded code is searched for one, a piece at a
 * time, so that this takes only a small share of the process's time. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum survey_result { CODE_UNREAD, CODE_CLEAN, CODE_RISKY };

/* One caller at a time. `identity` tells this code from other code that has had the same place. */
void survey_add(uintptr_t start, size_t size, uint64_t identity);

/* For a risk that was found in another way. */
void survey_note_risk(void);

enum survey_result survey_result(void);

/* Reads on, if that is affordable, and returns the CPU time that it took. Needs signals blocked. */
uint64_t survey_advance(void);

/* Around the unloading of a library. The first waits for any thread that is reading. */
void survey_suspend(void);
void survey_resume(void);

/* In a fork child. */
void survey_forget_readers(void);
