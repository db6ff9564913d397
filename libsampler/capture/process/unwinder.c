#include "capture/process/unwinder.h"

#include "capture/handler/walk.h"
#include "capture/linking/libunwind_image.h"
#include "unwind/loading.h"

#include <errno.h>

bool unwinder_load(struct complaint *complaint)
{
    static bool relocated, bound;
    if (bound)
        return true;
    if (!relocated && !(relocated = libunwind_image_relocate()))
        return complain(complaint, "cannot start libunwind: %m");
    const char *error = walker_bind(&own_walker, libunwind_image_symbol, NULL);
    if ((bound = !error))
        return true;
    errno = ELIBACC;
    return complain(complaint, "%s", error);
}
