#include "capture/process/unwinder.h"

#include "capture/handler/rules.h"
#include "capture/handler/walk.h"
#include "capture/linking/libunwind_image.h"
#include "unwind/loading.h"

/* Signal-safe, since this libunwind's malloc is not libc's. */
static bool start_libunwind(void)
{
    return libunwind_image_relocate() && !walker_bind(&own_walker, libunwind_image_symbol, NULL);
}

void unwinder_prepare(void)
{
    rules_start_decoder = start_libunwind;
}
