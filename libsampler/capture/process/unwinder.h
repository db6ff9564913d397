/* Has the built-in libunwind started by the first walk that needs it. */
#pragma once

void unwinder_prepare(void);
