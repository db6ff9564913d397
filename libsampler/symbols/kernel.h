/* Names the locations of a MODULE_KERNEL, on the machine that recorded them. */
#pragma once

#include "profile/profile.h"

/* Every location of the module has a frame afterwards, if only an empty one. */
void name_kernel_locations(struct profile *profile, uint32_t module);
