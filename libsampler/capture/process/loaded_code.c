#include "capture/process/loaded_code.h"

#include "capture/handler/code_survey.h"
#include "capture/handler/objects.h"
#include "capture/handler/timers.h"
#include "format/hash.h"

#include <sys/auxv.h>

/* The calls in libc and the loader are ones that the wrappers or the handler can carry on. */
static bool is_trusted(const struct dl_phdr_info *info, uintptr_t code)
{
    const struct code_object *lasting = lasting_object_at(code);
    if (lasting)
        return lasting != &lasting_objects[OBJECT_EXECUTABLE];
    return info->dlpi_addr == _r_debug.r_ldbase;
}

static int add_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    unsigned long long *loads = argument;
    if (*loads == info->dlpi_adds && !info->dlpi_name[0])
        return 1;
    *loads = info->dlpi_adds;
    uint64_t identity = 0;
    for (const char *letter = info->dlpi_name; *letter; letter++)
        identity = mix_hash(identity, (uint8_t)*letter);
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && !is_trusted(info, start))
            survey_add(start, segment->p_filesz, identity);
    }
    return 0;
}

void loaded_code_update(void)
{
    static unsigned long long loads;
    unsigned long long before = loads;
    dl_iterate_phdr(add_object, &loads);
    /* The new code is about to run on this thread. */
    struct thread *thread = this_thread.thread;
    if (loads == before || !thread || plan_of(thread)->timer != TIMER_AUTO ||
        !uses_precise_timer(thread) || in_vfork_child())
        return;
    signal_mask mask = hold_all_signals();
    timers_handle_here(thread, (struct timer_event){.kind = EVENT_RETURN}, STATE_IO);
    change_signal_mask(SIG_SETMASK, mask);
}
