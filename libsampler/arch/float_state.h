/* For arithmetic on a program's own thread, outside a signal handler: it must neither trap nor
 * leave a mark in the flags that the program reads. */
#pragma once

#include "arch/select.h"

#include CPU_HEADER(float_state.h)
