#include "symbols/symbolize.h"

#include "profile/compare.h"
#include "symbols/calls/restore.h"
#include "symbols/elf/debug_files.h"
#include "symbols/elf/module_file.h"
#include "symbols/jobs.h"
#include "symbols/kernel.h"
#include "symbols/lookup/downloads.h"
#include "symbols/relative_paths.h"
#include "symbols/runtime_buffers.h"
#include "symbols/sources.h"

#include <stdlib.h>

/* Each takes a chain of tail calls into one more module. */
enum { MOST_FURTHER_ROUNDS = 5 };

/* An address to look up, and the location or place that waits for it. */
struct question {
    uint32_t module;
    uint32_t asker;
    uint64_t address;
};

/* One module's questions, in order of address. */
struct batch {
    uint32_t module;
    const struct question *questions;
    size_t count;
    const struct answer *answer;
};

/* Why a module is looked up. */
enum reason {
    NO_REASON,
    FOR_ITS_CALLS, /* it has its names already */
    HAS_NEW_LOCATIONS,
    HAS_NEW_DEBUG_DATA,
};

struct symbolizer {
    struct profile *profile;
    enum reason *reasons;    /* for each module */
    struct seen_calls calls; /* empty unless tail calls are to be restored */
    GArray *questions, *batches;
    GPtrArray *answers;
};

static int compare_questions(const void *left, const void *right)
{
    const struct question *a = left, *b = right;
    return ASCENDING(a->module, b->module) ?: ASCENDING(a->address, b->address);
}

/* Returns whether there is any. */
static bool find_new_locations(const struct profile *profile, enum reason *reasons)
{
    bool any = false;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, location); i++)
        if (!PROFILE_AT(profile, location, i)->frame_count)
            reasons[PROFILE_AT(profile, location, i)->module] = HAS_NEW_LOCATIONS;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++) {
        /* A library that no stack passes through is read only if a tail call leads there. */
        const struct profile_module *module = PROFILE_AT(profile, module, i);
        if (module->symbols == SYMBOLS_PENDING && (module->is_executable || module->image))
            reasons[i] = HAS_NEW_LOCATIONS;
        any |= reasons[i] != NO_REASON;
    }
    return any;
}

/* Likewise. */
static bool find_new_debug_data(const struct profile *profile, enum reason *reasons)
{
    g_autofree bool *is_sampled = g_new0(bool, PROFILE_COUNT(profile, module));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, location); i++)
        is_sampled[PROFILE_AT(profile, location, i)->module] = true;
    bool any = false;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++) {
        const struct profile_module *module = PROFILE_AT(profile, module, i);
        if (is_sampled[i] && module->symbols != SYMBOLS_PENDING && has_new_debug_data(module)) {
            reasons[i] = HAS_NEW_DEBUG_DATA;
            any = true;
        }
    }
    return any;
}

/* A perf map that is there now may be another process's, so only files are read again. */
static void gather_questions(struct symbolizer *symbolizer)
{
    const struct profile *profile = symbolizer->profile;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, location); i++) {
        const struct profile_location *location = PROFILE_AT(profile, location, i);
        bool asks_again = symbolizer->calls.pairs && !location->tail_call && !location->called_as &&
                          PROFILE_AT(profile, module, location->module)->kind == MODULE_FILE;
        if (location->frame_count && !asks_again)
            continue;
        struct question question = {location->module, i, location->address};
        g_array_append_val(symbolizer->questions, question);
        symbolizer->reasons[location->module] =
            MAX(symbolizer->reasons[location->module], FOR_ITS_CALLS);
    }
    g_array_sort(symbolizer->questions, compare_questions);
}

static void leave_unnamed(struct profile *profile, const struct batch *batch)
{
    struct profile_module *module = PROFILE_AT(profile, module, batch->module);
    if (module->symbols == SYMBOLS_PENDING)
        module->symbols = SYMBOLS_NONE;
    for (size_t i = 0; i < batch->count; i++)
        if (!PROFILE_AT(profile, location, batch->questions[i].asker)->frame_count)
            profile_set_frames(profile, batch->questions[i].asker, &(struct profile_frame){0}, 1);
}

/* The busiest module probably takes longest, so it starts first. */
static int compare_batches(const void *left, const void *right)
{
    const struct batch *a = left, *b = right;
    return DESCENDING(a->count, b->count);
}

/* Settles on the spot the modules that have nothing to read. */
static void make_batches(struct symbolizer *symbolizer)
{
    const GArray *questions = symbolizer->questions;
    const struct question *all = (const struct question *)questions->data;
    size_t next = 0;
    for (uint32_t i = 0; i < PROFILE_COUNT(symbolizer->profile, module); i++) {
        struct batch batch = {.module = i, .questions = next < questions->len ? &all[next] : NULL};
        for (; next < questions->len && all[next].module == i; next++)
            batch.count++;
        if (symbolizer->reasons[i] == NO_REASON)
            continue;
        if (PROFILE_AT(symbolizer->profile, module, i)->kind == MODULE_GAP)
            leave_unnamed(symbolizer->profile, &batch);
        else if (PROFILE_AT(symbolizer->profile, module, i)->kind == MODULE_KERNEL)
            name_kernel_locations(symbolizer->profile, i);
        else
            g_array_append_val(symbolizer->batches, batch);
    }
    g_array_sort(symbolizer->batches, compare_batches);
}

static struct batch *batch_at(const struct symbolizer *symbolizer, guint index)
{
    return &g_array_index(symbolizer->batches, struct batch, index);
}

static struct lookup_job job_for(const struct profile *profile, const struct batch *batch)
{
    struct lookup_job job = job_for_module(profile, batch->module);
    uint64_t *addresses = g_new(uint64_t, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        addresses[i] = batch->questions[i].address;
    job.request.addresses = addresses;
    job.request.address_count = batch->count;
    return job;
}

/* Tells each job of the calls that its addresses were seen to make. */
static void add_calls(const struct symbolizer *symbolizer, struct lookup_job *jobs)
{
    guint job_count = symbolizer->batches->len;
    struct {
        uint32_t job_after, index; /* the job plus one */
    } *asked = g_malloc0_n(PROFILE_COUNT(symbolizer->profile, location), sizeof *asked);
    g_autofree GArray **lists = g_new(GArray *, job_count);
    for (guint job = 0; job < job_count; job++) {
        lists[job] = g_array_new(false, false, sizeof(struct seen_call));
        for (size_t i = 0; i < batch_at(symbolizer, job)->count; i++)
            asked[batch_at(symbolizer, job)->questions[i].asker] = (typeof(*asked)){job + 1, i};
    }
    for (guint i = 0; i < symbolizer->calls.pairs->len; i++) {
        const struct call_pair *pair = &g_array_index(symbolizer->calls.pairs, struct call_pair, i);
        typeof(*asked) caller = asked[pair->caller], callee = asked[pair->callee];
        struct seen_call call = {caller.index,
                                 caller.job_after == callee.job_after ? callee.index : NO_INDEX};
        if (caller.job_after)
            g_array_append_val(lists[caller.job_after - 1], call);
    }
    for (guint job = 0; job < job_count; job++) {
        jobs[job].request.call_count = lists[job]->len;
        jobs[job].request.calls = (const struct seen_call *)g_array_free(lists[job], false);
    }
    g_free(asked);
}

static const struct answer *take_answer(struct symbolizer *symbolizer, const struct lookup_job *job,
                                        uint32_t module)
{
    struct answer *answer =
        job->answer ? answer_decode(job->answer, symbolizer->profile, module) : NULL;
    if (answer)
        g_ptr_array_add(symbolizer->answers, answer);
    return answer;
}

static void ask_about_locations(struct symbolizer *symbolizer)
{
    struct profile *profile = symbolizer->profile;
    guint count = symbolizer->batches->len;
    g_autofree struct lookup_job *jobs = g_new(struct lookup_job, count);
    for (guint i = 0; i < count; i++)
        jobs[i] = job_for(profile, batch_at(symbolizer, i));
    if (symbolizer->calls.pairs)
        add_calls(symbolizer, jobs);
    jobs_run(jobs, count);
    for (guint i = 0; i < count; i++) {
        struct batch *batch = batch_at(symbolizer, i);
        batch->answer = take_answer(symbolizer, &jobs[i], batch->module);
        if (!batch->answer && symbolizer->reasons[batch->module] != FOR_ITS_CALLS) {
            g_autofree char *note = job_explain_failure(&jobs[i]);
            PROFILE_AT(profile, module, batch->module)->note = profile_intern(profile, note);
        }
        job_clear(&jobs[i]);
    }
}

/* Returns whether there was anything to ask. */
static bool ask_about_exports(struct symbolizer *symbolizer, struct call_graph *graph)
{
    uint32_t module_count = PROFILE_COUNT(symbolizer->profile, module), count = 0;
    g_autofree struct lookup_job *jobs = g_new(struct lookup_job, module_count);
    g_autofree uint32_t *modules = g_new(uint32_t, module_count);
    for (uint32_t i = 0; i < module_count; i++) {
        const char **names = call_graph_take_wanted(graph, i);
        if (!names)
            continue;
        modules[count] = i;
        jobs[count] = job_for_module(symbolizer->profile, i);
        jobs[count++].request.exports = names;
    }
    jobs_run(jobs, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct answer *answer = take_answer(symbolizer, &jobs[i], modules[i]);
        struct profile_module *module = PROFILE_AT(symbolizer->profile, module, modules[i]);
        if (answer)
            call_graph_add(graph, answer);
        if (answer && answer->place_count && module->symbols == SYMBOLS_PENDING)
            module->symbols = answer->outcome.symbols;
        job_clear(&jobs[i]);
    }
    return count > 0;
}

/* What was found of each location, to be freed. */
static struct found *follow_tail_calls(struct symbolizer *symbolizer, struct call_graph *graph)
{
    struct found *found = g_new0(struct found, PROFILE_COUNT(symbolizer->profile, location));
    for (guint i = 0; i < symbolizer->batches->len; i++) {
        const struct batch *batch = batch_at(symbolizer, i);
        if (!batch->answer)
            continue;
        call_graph_add(graph, batch->answer);
        for (size_t j = 0; j < batch->count; j++)
            found[batch->questions[j].asker] =
                (struct found){batch->answer, &batch->answer->places[j]};
    }
    for (int round = 0; round < MOST_FURTHER_ROUNDS; round++) {
        calls_try(graph, &symbolizer->calls, found);
        if (!ask_about_exports(symbolizer, graph))
            break;
    }
    return found;
}

static void settle_module(struct profile_module *module, const struct profile_module *outcome,
                          enum reason reason)
{
    /* After a merge, the module's other locations may have been named while its file was there. */
    bool is_better = module->symbols < SYMBOLS_TABLE || module->symbols <= outcome->symbols ||
                     outcome->symbols == SYMBOLS_DWARF;
    if (is_better || (reason == HAS_NEW_LOCATIONS && outcome->note))
        module->note = outcome->note;
    module->asked_servers |= downloads_are_on();
    if (is_better) {
        module->symbols = outcome->symbols;
        module->debug_path = outcome->debug_path;
        module->lacks_debug_parts = outcome->lacks_debug_parts;
        module->language = outcome->language;
    }
}

static void settle_batch(struct profile *profile, const struct batch *batch, enum reason reason)
{
    const struct answer *answer = batch->answer;
    if (!answer) {
        leave_unnamed(profile, batch);
        return;
    }
    struct profile_module *module = PROFILE_AT(profile, module, batch->module);
    if (reason != FOR_ITS_CALLS)
        settle_module(module, &answer->outcome, reason);
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t location = batch->questions[i].asker;
        int had = profile_frame_detail(
            profile_outer_frame(profile, PROFILE_AT(profile, location, location)));
        int offered = profile_frame_detail(&answer->frames[answer->places[i].first_frame]);
        if (offered > had || (offered == had && reason == HAS_NEW_DEBUG_DATA))
            answer_give_frames(answer, &answer->places[i], profile, location);
    }
    /* Nobody else has this image, but it is a large part of a small profile. */
    g_clear_pointer(&module->image, g_bytes_unref);
}

static void symbolize(struct profile *profile, enum reason *reasons, bool restores_calls)
{
    g_autoptr(GArray) questions = g_array_new(false, false, sizeof(struct question));
    g_autoptr(GArray) batches = g_array_new(false, false, sizeof(struct batch));
    g_autoptr(GPtrArray) answers = g_ptr_array_new_with_free_func(answer_free);
    struct symbolizer symbolizer = {
        profile,   reasons, restores_calls ? seen_calls_of(profile) : (struct seen_calls){0},
        questions, batches, answers};
    gather_questions(&symbolizer);
    make_batches(&symbolizer);
    ask_about_locations(&symbolizer);
    struct call_graph *graph = call_graph_create(profile);
    g_autofree struct found *found = restores_calls ? follow_tail_calls(&symbolizer, graph) : NULL;
    resolve_relative_paths(profile, answers);
    for (guint i = 0; i < batches->len; i++)
        settle_batch(profile, batch_at(&symbolizer, i), reasons[batch_at(&symbolizer, i)->module]);
    if (restores_calls)
        calls_restore(profile, graph, &symbolizer.calls, found);
    call_graph_destroy(graph);
    seen_calls_clear(&symbolizer.calls);
}

void profile_symbolize(struct profile *profile)
{
    g_autofree enum reason *reasons = g_new0(enum reason, PROFILE_COUNT(profile, module) + 1);
    bool has_new_locations = find_new_locations(profile, reasons);
    bool restores_calls = find_new_debug_data(profile, reasons) || profile->has_raw_stacks;
    if (has_new_locations || restores_calls)
        symbolize(profile, reasons, restores_calls);
    profile->has_raw_stacks = false;
    profile_drop_runtime_buffers(profile);
}

void profile_name_new_locations(struct profile *profile)
{
    g_autofree enum reason *reasons = g_new0(enum reason, PROFILE_COUNT(profile, module) + 1);
    if (find_new_locations(profile, reasons))
        symbolize(profile, reasons, false);
    profile_drop_runtime_buffers(profile);
}

void profile_make_self_contained(struct profile *profile)
{
    profile_symbolize(profile);
    profile_store_sources(profile);
}

bool profile_symbolize_places(struct profile *profile, uint32_t module, struct code_place *places,
                              size_t count, GError **error)
{
    g_autoptr(ElfFile) file = module_file_open(PROFILE_AT(profile, module, module), error);
    if (!file || count == 0)
        return file != NULL;
    g_autofree struct question *questions = g_new(struct question, count);
    for (size_t i = 0; i < count; i++)
        questions[i] = (struct question){module, i, places[i].address};
    qsort(questions, count, sizeof *questions, compare_questions);

    __attribute__((cleanup(job_clear))) struct lookup_job job =
        job_for(profile, &(struct batch){module, questions, count, NULL});
    bool *by_symbol = g_new(bool, count);
    for (size_t i = 0; i < count; i++)
        by_symbol[i] = places[questions[i].asker].by_symbol;
    job.request.by_symbol = by_symbol;
    jobs_run(&job, 1);
    if (!job.answer) {
        g_autofree char *message = job_explain_failure(&job);
        g_set_error_literal(error, MODULE_FILE_ERROR, MODULE_FILE_DAMAGED, message);
        return false;
    }
    g_autoptr(GPtrArray) answers = g_ptr_array_new_with_free_func(answer_free);
    struct answer *answer = answer_decode(job.answer, profile, module);
    g_ptr_array_add(answers, answer);
    resolve_relative_paths(profile, answers);
    for (size_t i = 0; i < count; i++) {
        const struct found_place *found = &answer->places[i];
        places[questions[i].asker] =
            (struct code_place){questions[i].address,          by_symbol[i],
                                found->function_address,       found->function_size,
                                PROFILE_COUNT(profile, frame), found->frame_count};
        g_array_append_vals(profile->frame_table, &answer->frames[found->first_frame],
                            found->frame_count);
    }
    return true;
}
