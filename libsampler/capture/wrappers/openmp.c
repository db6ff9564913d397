/* Stand-ins for the calls that open a parallel region, in GNU's runtime and in LLVM's.
 *
 * They are exported only as non-default versions. So the loader gives them to code that was linked
 * with a runtime, while the linker and dlsym never see them. */
#include "capture/handler/openmp.h"

#include "capture/linking/openmp_runtime.h"
#include "capture/linking/real.h"
#include "capture/threads/threads.h"

#include <stdarg.h>

/* What the team's threads get in place of the body's own argument. */
struct opening {
    uintptr_t first_word; /* of that argument, where GOMP_parallel_reductions looks */
    void *body, *data;
    size_t word_count; /* for LLVM's runtime `data` is a list of arguments */
    struct thread *opener;
    struct membership membership;
};

/* Returns the runtime's function. Inlined by force, since the saved frame must outlive the region.
 */
__attribute__((always_inline)) static inline void *open_region(struct opening *opening,
                                                               const struct real_function *function)
{
    void *real = openmp_function_for(function, opening->body);
    opening->opener = sampler.running ? this_thread.thread : NULL;
    struct region *region =
        opening->opener ? region_open((uintptr_t)real, opening->opener->openmp) : NULL;
    if (region) {
        registers_of_caller(&region->registers);
        opening->membership = (struct membership){region, region->id, true};
    }
    return real;
}

static void close_region(const struct opening *opening)
{
    if (opening->membership.region)
        region_close(opening->membership.region);
}

/* Returns the worker's state, or NULL on the thread that opened the region. */
static struct thread *join(const struct opening *opening)
{
    struct thread *thread = this_thread.thread;
    if (!thread || thread == opening->opener)
        return NULL;
    /* A sample between these stores finds that the region's id is not the member's. */
    thread->openmp.id = 0;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->openmp.region = opening->membership.region;
    thread->openmp.in_body = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->openmp.id = opening->membership.id;
    return thread;
}

static void run_gnu_body(void *argument)
{
    const struct opening *opening = argument;
    struct thread *worker = join(opening);
    ((void (*)(void *))opening->body)(opening->data);
    if (worker)
        worker->openmp.in_body = false;
}

static void run_llvm_body(int *global_id, int *team_id, const struct opening *opening)
{
    struct thread *worker = join(opening);
    call_with_words(opening->body, global_id, team_id, opening->word_count, opening->data);
    if (worker)
        worker->openmp.in_body = false;
}

#define EXPORT_AS(function, version) __asm__(".symver wrap_" #function ", " #function "@" version)
/* LLVM's runtime has all of its functions in this version, and GNU's in theirs as well. */
#define EXPORT_AS_LLVMS(function)                                                                  \
    __asm__(".symver wrap_" #function ", " #function "@VERSION, remove")

#define UNPACK(...) __VA_ARGS__
#define WRAP_GNU(function, version, parameters, arguments)                                         \
    DECLARE_REAL(function);                                                                        \
    EXPORT_AS(function, version);                                                                  \
    EXPORT_AS_LLVMS(function);                                                                     \
    EXPORT void wrap_##function(void (*body)(void *), void *data, UNPACK parameters)               \
    {                                                                                              \
        struct opening opening = {.body = body, .data = data};                                     \
        __typeof__(wrap_##function) *real = open_region(&opening, &real_##function);               \
        real(run_gnu_body, &opening, UNPACK arguments);                                            \
        close_region(&opening);                                                                    \
    }
#define WRAP_GNU_LOOP(function, version)                                                           \
    WRAP_GNU(function, version,                                                                    \
             (unsigned threads, long start, long end, long step, long chunk, unsigned flags),      \
             (threads, start, end, step, chunk, flags))
#define WRAP_GNU_RUNTIME_LOOP(function, version)                                                   \
    WRAP_GNU(function, version,                                                                    \
             (unsigned threads, long start, long end, long step, unsigned flags),                  \
             (threads, start, end, step, flags))

WRAP_GNU(GOMP_parallel, "GOMP_4.0", (unsigned threads, unsigned flags), (threads, flags))
WRAP_GNU(GOMP_parallel_sections, "GOMP_4.0", (unsigned threads, unsigned count, unsigned flags),
         (threads, count, flags))
WRAP_GNU_LOOP(GOMP_parallel_loop_static, "GOMP_4.0")
WRAP_GNU_LOOP(GOMP_parallel_loop_dynamic, "GOMP_4.0")
WRAP_GNU_LOOP(GOMP_parallel_loop_guided, "GOMP_4.0")
WRAP_GNU_LOOP(GOMP_parallel_loop_nonmonotonic_dynamic, "GOMP_4.5")
WRAP_GNU_LOOP(GOMP_parallel_loop_nonmonotonic_guided, "GOMP_4.5")
WRAP_GNU_RUNTIME_LOOP(GOMP_parallel_loop_runtime, "GOMP_4.0")
WRAP_GNU_RUNTIME_LOOP(GOMP_parallel_loop_nonmonotonic_runtime, "GOMP_5.0")
WRAP_GNU_RUNTIME_LOOP(GOMP_parallel_loop_maybe_nonmonotonic_runtime, "GOMP_5.0")

DECLARE_REAL(GOMP_parallel_reductions);
EXPORT_AS(GOMP_parallel_reductions, "GOMP_5.0");
EXPORT_AS_LLVMS(GOMP_parallel_reductions);
EXPORT unsigned wrap_GOMP_parallel_reductions(void (*body)(void *), void *data, unsigned threads,
                                              unsigned flags)
{
    struct opening opening = {.first_word = *(uintptr_t *)data, .body = body, .data = data};
    __typeof__(wrap_GOMP_parallel_reductions) *real =
        open_region(&opening, &real_GOMP_parallel_reductions);
    unsigned team_size = real(run_gnu_body, &opening, threads, flags);
    close_region(&opening);
    return team_size;
}

DECLARE_REAL(__kmpc_fork_call);
EXPORT_AS_LLVMS(__kmpc_fork_call);
EXPORT void wrap___kmpc_fork_call(void *source_place, int count, void *body, ...)
{
    const size_t word_count = count > LEAST_CALL_WORDS ? count : LEAST_CALL_WORDS;
    void *words[word_count];
    va_list arguments;
    va_start(arguments, body);
    for (size_t i = 0; i < word_count; i++)
        words[i] = (int)i < count ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    struct opening opening = {.body = body, .data = words, .word_count = word_count};
    __typeof__(wrap___kmpc_fork_call) *real = open_region(&opening, &real___kmpc_fork_call);
    real(source_place, 1, run_llvm_body, &opening);
    close_region(&opening);
}
