/* `peak` and `leaked` each describe one moment of a process. Its rotations, and the programs that
 * it has run one after another, must not be added up. */
#pragma once

#include "profile/profile.h"

/* Keeps each process's highest peak and its last live heap. The others' traces are emptied. */
void profile_choose_heap_moments(struct profile *profile);
