/* Machine code to text, by capstone. That is large, so it is loaded only when it is needed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct listed_instruction {
    uint64_t address, size;
    uint64_t target; /* of a direct jump or call; else 0 */
    char *text;
};

/* Decodes `code`, which lies at `address` in a file for the ELF `machine`. `landmarks` are
 * addresses (uint64_t, ascending) at which an instruction is known to start: after bytes that are
 * data, or too new for the decoder, the listing resumes at the next one. Returns the caller's array
 * of struct listed_instruction, which covers every byte. */
GArray *decode_instructions(GBytes *code, uint64_t address, unsigned machine,
                            const GArray *landmarks, GError **error);
