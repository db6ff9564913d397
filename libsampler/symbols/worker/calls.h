/* Gathers what it takes to restore tail calls (symbols/calls/graph.h) from one module. */
#pragma once

#include "symbols/dwarf/lookup.h"
#include "symbols/elf/symbol_index.h"
#include "symbols/worker/module.h"

/* Before DWARF is read: chooses the callers whose call sites are worth it. `program` may be NULL.
 */
void mark_callers(struct lookup *lookup, const struct lookup_request *request,
                  const struct elf_file *program);

/* Where a call's target is not the function that was seen below it, adds the target to the lookup's
 * further places, with its tail calls and all that they lead to in this module. Does the same for
 * the request's exported names. `dwarf` may be NULL. */
void follow_calls(struct lookup *lookup, const struct lookup_request *request,
                  const struct elf_file *program, struct dwarf_lookup *dwarf,
                  struct symbol_index *index);
