/* Decoding unwind rules takes a mutex of libunwind's that has no fork handler, so a fork must wait
 * for whoever is at it. Signal-safe. */
#pragma once

#include <stdbool.h>

/* Called for the first decoding, which many processes never come to. See process/unwinder.h. */
extern bool (*rules_start_decoder)(void) __attribute__((visibility("hidden")));

/* With all signals blocked. Fails while decoding is suspended. */
bool rules_begin_decoding(void);
void rules_end_decoding(void);

/* Between these calls, which nest, nobody holds the mutex. */
void rules_suspend_decoding(void);
void rules_resume_decoding(bool in_fork_child);
