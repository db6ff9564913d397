/* What runtimes write into a perf map's names. */
#pragma once

#include "symbols/lookup/lookup.h"

/* Takes the source file out of one of CPython's or V8's names, and V8's mark of the tier, so that a
 * function is one however it was compiled. Other names stay whole. Strings go to `strings`. */
struct function function_of_jit_name(const char *name, GStringChunk *strings);
