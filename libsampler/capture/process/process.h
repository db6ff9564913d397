/* This process's block in the recording. */
#pragma once

#include "format/recording.h"

/* Adds the modules that are always there. The first call must not be in a fork child. */
void process_add_modules(void);

/* Adds the block, and sets sampler.pid and sampler.process. */
void process_enrol(bool forked);

/* Signal-safe. */
void process_before_exec(void);
/* How the command has ended, or will have if it says no more. Other processes have no say. */
void process_note_ending(enum ending_kind kind, int code);
void process_note_sandbox(void);
void process_end(void);
