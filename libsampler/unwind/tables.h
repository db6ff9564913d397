/* Unwind tables, decoded by libunwind. It is driven through an address space of our own, so it
 * never asks the loader, checks memory through a descriptor, or calls malloc. Signal-safe. */
#pragma once

#include "unwind/rule.h"
#include "unwind/target.h"

#include <libunwind.h>

/* libunwind's entry points, which loading.h looks up. */
struct libunwind {
    unw_addr_space_t space;
    __typeof__(unw_init_remote) *init_remote;
    __typeof__(unw_reg_states_iterate) *reg_states_iterate;
    __typeof__(unw_apply_reg_state) *apply_reg_state;
    __typeof__(unw_get_reg) *get_reg;
    __typeof__(unw_is_signal_frame) *is_signal_frame;
    int (*dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t address, void *table,
                                     unw_proc_info_t *function, int need_unwind_info,
                                     void *argument);
    /* unw_dyn_info_t has this member in 1.6 to 1.8 only, all under one soname. */
    bool has_load_offset;
};

enum { ROW_EXPRESSION_WORDS = 24 };

/* A row in libunwind's private form, and a copy of the part of the table that it points to. */
struct table_row {
    uint64_t data[LIBUNWIND_ROW_BYTES / sizeof(uint64_t)];
    uint64_t expressions_start, expression_words;
    uint64_t expressions[ROW_EXPRESSION_WORDS];
};

struct decoded_row {
    struct rule rule;           /* never RULE_FRAME_POINTER */
    struct code_range covered;  /* the addresses that the row is for */
    struct code_range function; /* and those that its table is for */
    struct table_row row;       /* for RULE_ROW and RULE_SIGNAL_ROW */
};

void table_accessors(unw_accessors_t *accessors);

void table_decode(const struct libunwind *libunwind, const struct target *target,
                  const struct code_object *object, uintptr_t address, struct decoded_row *decoded);

/* Steps to the caller. Takes no lock. */
bool table_replay(const struct libunwind *libunwind, const struct target *target,
                  struct table_row *row, struct registers *registers);
