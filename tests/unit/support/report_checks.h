/* cmocka, and assertions on the text of a report. */
#pragma once

#include "tests/unit/support/report_fixture.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static inline void check_report(const struct profile *profile, const char *words, const char *part,
                                bool wanted)
{
    g_autofree char *text = report_text(profile, words, NULL);
    if ((strstr(text, part) != NULL) != wanted)
        fail_msg("'%s' %s '%s':\n%s", words, wanted ? "lacks" : "has", part, text);
}

#define assert_says(profile, words, part) check_report(profile, words, part, true)
#define assert_omits(profile, words, part) check_report(profile, words, part, false)
