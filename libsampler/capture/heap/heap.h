/* Records the heap, for the wrappers in libsampler-heap.so. Without that library it does nothing.
 */
#pragma once

#include "capture/heap/link.h"
#include "format/heap.h"
#include "format/settings.h"

/* An address in that library's code, or 0 if it is not loaded. */
uintptr_t heap_library_address(void);

/* Asks for the heap if the library is loaded. Fails if it was asked for and is not. */
bool heap_choose_settings(struct settings *settings, struct error_text *error_text);

/* Once the process has its record, and after each change of settings. A fork child goes on by
 * itself, with nothing live. */
void heap_start(void);

/* In a fork child, which would otherwise draw the same samples as its siblings. Signal-safe. */
void heap_forget_parent(void);

/* Signal-safe. An exec may yet fail. */
void heap_note_ending(enum heap_ending ending);

/* What the C API allocates for profiles is not the program's. */
void heap_set_in_reader(bool in_reader);

/* The calling thread's counts, or NULL without the library. */
struct heap_thread *heap_this_thread(void);
