/* This process as a walker's target, with its unwind tables or with all of them hidden. */
#pragma once

#include "unwind/target.h"

/* Knows the objects that are loaded now. Modules are numbered from 1. The caller adds a stack. */
struct target own_process_target(bool hide_tables);
