/* Why a line took its own time: which folded functions it called, where that time really went, and
 * in wall mode what it waited for. */
#pragma once

#include "view/text.h"
#include "view/view.h"

enum { ATTRIBUTION_PARTS = 3 };

struct attribution_part {
    const char *name; /* NULL after the last */
    uint64_t weight;
};

struct attribution {
    struct amount self, folded;
    uint64_t state_ns[THREAD_STATES];
    struct amount modes[SAMPLE_MODES]; /* of the running time */
    struct attribution_callee {
        struct attribution_part entered, leaves[ATTRIBUTION_PARTS];
    } callees[ATTRIBUTION_PARTS]; /* heaviest first */
};

/* One for each of `key_count` keys. `key_of_node` is as in view/costs.h. The caller frees the
 * array; its names are the view's. */
struct attribution *attributions_by_node_key(const struct view *view, const uint32_t *key_of_node,
                                             uint32_t key_count);

/* A folded frame's name as a reason gives it: Vec::push for alloc::vec::Vec::push. */
const char *attribution_name(const struct view *view, uint32_t frame);

/* Appends "→ String::clone (memcpy 59%, malloc 20%)", safe for a terminal, or as much of it as fits
 * in `width` columns. Shares are of the folded time. Appends nothing if none was folded. */
void attribution_append_callees(GString *out, const struct attribution *attribution, int width,
                                const struct text_style *style);

/* The same with shares of all the own time, for where no column says how much of it was folded. */
void attribution_append_causes(GString *out, const struct attribution *attribution, int width,
                               const struct text_style *style);

/* Appends "lock" or "lock 80%, running 20%". */
void attribution_append_states(GString *out, const uint64_t state_ns[THREAD_STATES]);

/* "[page faults 89%]" if the kernel had a notable part of the time; with `all_states`, or if any
 * time was blocked, "[lock 60%, running 40%; system calls 30%]"; or else "". Shares are of all the
 * own time. The caller frees it. */
char *attribution_bracket(const struct attribution *attribution, bool all_states);

/* That bracket, then the causes; or "". The caller frees it. */
char *attribution_describe(const struct attribution *attribution, int width,
                           const struct text_style *style);
