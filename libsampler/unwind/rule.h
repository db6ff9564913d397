/* How to step from a frame to its caller, in a form that is small enough to cache. */
#pragma once

#include "arch/frames.h"

enum rule_kind {
    RULE_OFFSETS,         /* the frame ends at a register plus `offset`, under the return address */
    RULE_ROW,             /* anything else: libunwind replays the row that `offset` names */
    RULE_SIGNAL_ROW,      /* the same, for the frame of a signal */
    RULE_SAVED_REGISTERS, /* a signal's lie, in order, at the stack pointer plus `offset` */
    RULE_OUTERMOST,       /* the table says that nothing called this */
    RULE_BUSY,            /* it could not be decoded just now; never cached */
    /* The rest are for code without a table. */
    RULE_INFERRED,          /* like RULE_OFFSETS */
    RULE_INFERRED_INDIRECT, /* the frame ends at the word that is stored there, plus `addend` */
    RULE_FRAME_POINTER,
    RULE_NO_TABLE,
};

/* A linked register points at its caller's value, wherever that is in the frame. */
enum { REGISTER_LINKED = UINT8_MAX - 1, REGISTER_LOST };

struct rule {
    int32_t offset;
    uint8_t kind;
    uint8_t base_register;
    /* Where each callee-saved register lies, in words below the frame's end; 0 if unchanged.
     * An inferred rule may also say REGISTER_LINKED or REGISTER_LOST. */
    uint8_t saved_at[CALLEE_SAVED_COUNT];
    union {
        uint16_t saved_bytes; /* for RULE_OFFSETS: how far down those reach */
        uint16_t addend;
    };
};

static inline bool rule_is_inferred(struct rule rule)
{
    return rule.kind == RULE_INFERRED || rule.kind == RULE_INFERRED_INDIRECT;
}

struct code_range {
    uintptr_t start, end;
};
