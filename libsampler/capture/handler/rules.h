/* How to step from a frame to its caller, as decoded by libunwind and boiled down for caching.
 *
 * libunwind is driven through an address space of our own, so it never asks the loader, checks
 * memory through a descriptor, or allocates. Signal-safe, with all signals blocked. */
#pragma once

#include "arch/cpu.h"
#include "capture/handler/memory.h"
#include "capture/handler/objects.h"

#include <libunwind.h>

enum rule_kind {
    RULE_OFFSETS,       /* the frame ends at a register plus `offset`, under the return address */
    RULE_ROW,           /* anything else: libunwind replays the row that is stored at `offset` */
    RULE_SIGNAL_ROW,    /* the same, for the frame of a signal */
    RULE_OUTERMOST,     /* the table says that nothing called this */
    RULE_FRAME_POINTER, /* no table, but a frame pointer was set up `offset` bytes before */
    RULE_NO_TABLE,
    RULE_BUSY, /* it could not be decoded just now; never cached */
};

struct rule {
    int32_t offset;
    uint8_t kind;
    uint8_t base_register;
    /* Where each callee-saved register lies, in words below the frame's end; 0 if unchanged. */
    uint8_t saved_at[CALLEE_SAVED_COUNT];
    uint16_t saved_bytes; /* how far down those reach */
};

struct code_range {
    uintptr_t start, end;
};

/* libunwind's entry points, which capture/process/unwinder.c looks up. */
struct unwinder {
    unw_addr_space_t space;
    __typeof__(unw_init_remote) *init_remote;
    __typeof__(unw_reg_states_iterate) *reg_states_iterate;
    __typeof__(unw_apply_reg_state) *apply_reg_state;
    __typeof__(unw_get_reg) *get_reg;
    __typeof__(unw_is_signal_frame) *is_signal_frame;
    int (*dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t address,
                                     unw_dyn_info_t *table, unw_proc_info_t *function,
                                     int need_unwind_info, void *argument);
};
extern struct unwinder unwinder;
extern unw_accessors_t unwinder_accessors;

/* Also tells which addresses the table's row is for, unless `covered` is NULL. Never gives
 * RULE_FRAME_POINTER, which is a matter for handler/tableless.h. */
struct rule rule_decode(const struct code_object *object, uintptr_t address, struct memory *memory,
                        struct code_range *covered);

/* Steps by a RULE_ROW or RULE_SIGNAL_ROW. */
bool rule_replay(struct rule rule, struct registers *registers, struct memory *memory);

/* Whether the caller may be libunwind, at work for the handler. If the program loaded it before we
 * did, its calls are bound to our wrappers. */
bool rules_may_be_calling(void);

/* Decoding takes a mutex of libunwind's that has no fork handler. Between these calls, which nest,
 * nobody holds it. */
void rules_suspend_decoding(void);
void rules_resume_decoding(bool in_fork_child);
