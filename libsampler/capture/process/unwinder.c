#include "capture/process/unwinder.h"

#include "capture/handler/walk.h"
#include "capture/linking/libunwind_image.h"
#include "unwind/loading.h"
#include "unwind/walker.h"

#include <errno.h>

bool unwinder_load(struct complaint *complaint)
{
    static bool relocated;
    if (own_walker.libunwind.space)
        return true;
    if (!relocated && !(relocated = libunwind_image_relocate()))
        return complain(complaint, "cannot start libunwind: %m");
    const char *error = walker_bind(&own_walker, libunwind_image_symbol, NULL);
    if (!error)
        return true;
    errno = ELIBACC;
    return complain(complaint, "%s", error);
}
