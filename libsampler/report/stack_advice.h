/* Says why a view's stacks are incomplete, and what would help. */
#pragma once

#include "view/view.h"

/* A sentence, to be freed; NULL if nearly all are whole. */
char *stack_advice(const struct view *view);
