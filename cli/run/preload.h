/* Getting libsampler.so into a command. */
#pragma once

#include <stdbool.h>

/* A copy of our environment, for g_strfreev, whose LD_PRELOAD also names the sampler that lies
 * beside this program. Returns NULL, with a message printed, if that cannot be done. */
char **environment_with_sampler(bool heap);
