/* Linked into a copy of the sampler with --wrap=sample_stack. Times each real sample's walk and its
 * entry into the tree, then libunwind's unw_step from the same registers. The first half of the
 * samples warm both caches; the medians of the second half are printed, in nanoseconds a frame. */
#include "capture/handler/samples.h"

#include <dlfcn.h>
#include <libunwind.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_SAMPLES = 1 << 20 };

static struct series {
    size_t count;
    double values[MOST_SAMPLES];
} walks, steps;

struct stack __real_sample_stack(struct thread *thread, struct registers *registers);

static __typeof__(unw_init_local2) *init_local;
static __typeof__(unw_step) *step;

/* Deeply bound like the sampler's own, since the handler must not call the wrappers. */
__attribute__((constructor(101))) static void load_libunwind(void)
{
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_DEEPBIND);
    init_local = dlsym(library, "_ULx86_64_init_local2");
    step = dlsym(library, "_ULx86_64_step");
}

static uint64_t step_through(const struct registers *registers)
{
    unw_context_t context = {0};
    greg_t *saved = context.uc_mcontext.gregs;
    const uint64_t *value = registers->value;
    saved[REG_RIP] = value[RIP], saved[REG_RSP] = value[RSP], saved[REG_RBP] = value[RBP];
    saved[REG_RBX] = value[RBX];
    unw_cursor_t cursor;
    init_local(&cursor, &context, UNW_INIT_SIGNAL_FRAME);
    uint64_t frames = 1;
    while (step(&cursor) > 0)
        frames++;
    return frames;
}

static void note(struct series *series, uint64_t start_ns, uint64_t frames)
{
    if (series->count < MOST_SAMPLES)
        series->values[series->count++] = (double)(monotonic_ns() - start_ns) / (double)frames;
}

struct stack __wrap_sample_stack(struct thread *thread, struct registers *registers)
{
    const struct registers interrupted = *registers;
    uint64_t start_ns = monotonic_ns();
    struct stack stack = __real_sample_stack(thread, registers);
    note(&walks, start_ns, thread->walk.count);
    /* Only now and then, since it would otherwise push the program out of the CPU's caches. */
    if (step && walks.count % 16 == 0) {
        start_ns = monotonic_ns();
        note(&steps, start_ns, step_through(&interrupted));
    }
    return stack;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_median(struct series *series)
{
    size_t warm = series->count - series->count / 2;
    double *values = series->values + series->count / 2;
    qsort(values, warm, sizeof *values, ascending);
    fprintf(stderr, "%f\n", values[warm / 2]);
}

__attribute__((destructor)) static void print_medians(void)
{
    print_median(&walks);
    print_median(&steps);
}
