/* The frame that the kernel pushes for a signal handler. Signal-safe. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

struct signal_frame {
    siginfo_t *info;
    ucontext_t *context;
};

uintptr_t interrupted_stack_pointer(const ucontext_t *context);

/* Whether the handler with this __builtin_dwarf_cfa() was entered by the kernel. */
bool signal_frame_is_own(const ucontext_t *context, const void *handlers_cfa);

/* The lowest address that the frame takes. */
uintptr_t signal_frame_start(struct signal_frame frame);

/* Mends the pointers into a frame that has been copied `distance` bytes up. */
void signal_context_relocate(ucontext_t *context, uintptr_t distance);

/* Switches to the frame's stack, sets the signal mask, and enters `handler` as the kernel does. */
_Noreturn void signal_frame_enter(int signal, siginfo_t *info, ucontext_t *context,
                                  void (*handler)(int, siginfo_t *, void *), uint64_t mask);
