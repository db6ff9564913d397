/* This process's block in the recording. */
#pragma once

#include "format/obstacles.h"
#include "format/recording.h"

/* Adds the modules that are always there. The first call must not be in a fork child. */
void process_add_modules(void);

/* Only before main, which may change them. It costs less than asking /proc later. */
void process_note_arguments(void);

/* Adds the block, and sets sampler.pid and sampler.process. */
void process_enrol(bool forked);

/* Sets sampler.clock_offset_ns, when the process may have entered a time namespace. */
void process_follow_clock(void);

/* Of all that this process has waited for. */
int64_t cpu_of_children_ns(void);

/* Signal-safe. */
void process_before_exec(void);
/* How the command has ended, or will have if it says no more. Other processes have no say. */
void process_note_ending(enum ending_kind kind, int code);
void process_note_sandbox(enum obstacle obstacle); /* none for a seccomp filter */
void process_end(void);
