/* How to step from a frame to its caller, in a form that is small enough to cache. */
#pragma once

#include "arch/frames.h"

enum rule_kind {
    RULE_OFFSETS,       /* the frame ends at a register plus `offset`, under the return address */
    RULE_ROW,           /* anything else: libunwind replays the row that `offset` names */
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
