/* Symbolizes one snapshot after another, reading debug data only for addresses that are new. */
#pragma once

#include "profile/profile.h"

/* `memory` starts as an empty profile, and keeps the modules and locations seen so far. */
void symbolize_remembering(struct profile *snapshot, struct profile *memory);
