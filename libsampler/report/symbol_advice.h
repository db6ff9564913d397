/* How to get names and lines for a module, in the terms of its language or runtime. */
#pragma once

#include "profile/profile.h"

/* One sentence, to be freed; or NULL. `frame` is one of the module's that lacks a line, or NULL. */
char *symbol_advice(const struct profile *profile, const struct profile_module *module,
                    const struct profile_frame *frame);
