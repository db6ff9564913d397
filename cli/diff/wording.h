/* What a comparison comes to, in words. The caller frees each sentence. */
#pragma once

#include "cli/diff/comparison.h"
#include "view/text.h"

/* "Faster: CPU time fell from 2.00 s to 1.10 s (-45.0%; noise is 5.0%)." */
char *comparison_headline(const struct comparison *comparison);

/* What is known of the noise, and how to know more. */
char *comparison_caveat(const struct comparison *comparison);

#define IDLE_LEFT_OUT "The waits of idle pool threads are left out (--idle counts them)."

/* "CPU time", in wall mode "thread time", or as "allocated memory". */
const char *comparison_total_name(const struct comparison *comparison);

/* "faster", "slower" or "noise". */
const char *verdict_word(enum verdict verdict);

/* The same, but "less" or "more" for another measure than time, and "unsure" for what may be drift.
 */
const char *verdict_text(const struct comparison *comparison, const struct change *change);

struct figure compared_amount(const struct comparison *comparison, double amount); /* 250 ms */
struct figure signed_amount(const struct comparison *comparison, double amount);   /* +4 MiB */
struct figure signed_percent(double ns, double base_ns); /* +12.5%, or "new" out of nothing */
