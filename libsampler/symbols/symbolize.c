#include "symbols/symbolize.h"

#include "profile/compare.h"
#include "symbols/elf/file.h"
#include "symbols/elf/module_file.h"
#include "symbols/elf/process_files.h"
#include "symbols/kept_files.h"
#include "symbols/sources.h"
#include "symbols/worker/answer.h"
#include "symbols/worker/host.h"

#include <stdlib.h>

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
};

static int compare_questions(const void *left, const void *right)
{
    const struct question *a = left, *b = right;
    return ASCENDING(a->module, b->module) ?: ASCENDING(a->address, b->address);
}

static uint64_t start_of_recording(const struct profile *profile, uint64_t recording_id)
{
    uint64_t start = UINT64_MAX;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++)
        if (PROFILE_AT(profile, run, i)->recording_id == recording_id)
            start = MIN(start, PROFILE_AT(profile, run, i)->start_unix_ns);
    return start == UINT64_MAX ? 0 : start;
}

/* A service may run on long after an upgrade has replaced its files. */
static char *path_through_live_process(const struct profile *profile,
                                       const struct profile_module *module)
{
    char *path = NULL;
    for (uint32_t i = PROFILE_COUNT(profile, process); !path && i-- > 0;) {
        const struct profile_process *process = PROFILE_AT(profile, process, i);
        if (PROFILE_AT(profile, run, process->run)->live)
            path = module_file_find(module, process->pid);
    }
    return path;
}

static struct lookup_job job_for(const struct profile *profile, struct batch batch)
{
    uint64_t *addresses = g_new(uint64_t, batch.count);
    for (size_t i = 0; i < batch.count; i++)
        addresses[i] = batch.questions[i].address;
    struct lookup_request request = {*PROFILE_AT(profile, module, batch.module),
                                     .addresses = addresses, .address_count = batch.count};
    if (request.module.kind == MODULE_ANONYMOUS)
        request.started_unix_ns = start_of_recording(profile, request.module.recording_id);
    kept_files_find(&request.module, (char **)&request.kept_path,
                    (char **)&request.kept_debug_path);
    if (!request.kept_path && request.module.kind == MODULE_FILE)
        request.kept_path = path_through_live_process(profile, &request.module);
    return (struct lookup_job){.request = request};
}

static void job_clear(struct lookup_job *job)
{
    g_free((uint64_t *)job->request.addresses);
    g_free((char *)job->request.kept_path);
    g_free((char *)job->request.kept_debug_path);
    g_bytes_unref(job->answer);
}

static void run_jobs(struct lookup_job *jobs, size_t count)
{
    if (count > 0 && !host_run(jobs, count))
        pool_run(jobs, count);
}

static char *explain_no_answer(const struct lookup_job *job)
{
    const char *path = job->request.module.path;
    if (job->error)
        return g_strdup_printf("cannot start a process to read the symbols of %s: %s", path,
                               g_strerror(job->error));
    return g_strdup_printf("%s is too damaged to give names; rebuild or reinstall it", path);
}

static void leave_unnamed(struct profile *profile, struct batch batch)
{
    struct profile_module *module = PROFILE_AT(profile, module, batch.module);
    if (module->symbols == SYMBOLS_PENDING)
        module->symbols = SYMBOLS_NONE;
    for (size_t i = 0; i < batch.count; i++)
        profile_set_frames(profile, batch.questions[i].asker, &(struct profile_frame){0}, 1);
}

static void settle_locations(struct profile *profile, struct batch batch,
                             const struct lookup_job *job)
{
    struct profile_module *module = PROFILE_AT(profile, module, batch.module);
    if (!job->answer) {
        g_autofree char *note = explain_no_answer(job);
        module->note = profile_intern(profile, note);
        leave_unnamed(profile, batch);
        return;
    }
    g_autofree struct code_place *places = g_new(struct code_place, batch.count);
    struct profile_module outcome = *module;
    answer_apply(job->answer, profile, &outcome, places);
    /* After a merge, the module's other locations may have been named while its file was there. */
    if (module->symbols < SYMBOLS_TABLE || module->symbols <= outcome.symbols)
        *module = outcome;
    else if (outcome.note)
        module->note = outcome.note;
    for (size_t i = 0; i < batch.count; i++) {
        struct profile_location *location = PROFILE_AT(profile, location, batch.questions[i].asker);
        location->function_address = places[i].function_address;
        location->first_frame = places[i].first_frame;
        location->frame_count = places[i].frame_count;
    }
    /* Nobody else has this image, but it is a large part of a small profile. */
    g_clear_pointer(&module->image, g_bytes_unref);
}

static GArray *open_questions(const struct profile *profile)
{
    GArray *questions = g_array_new(false, false, sizeof(struct question));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, location); i++) {
        const struct profile_location *location = PROFILE_AT(profile, location, i);
        struct question question = {location->module, i, location->address};
        if (location->frame_count == 0)
            g_array_append_val(questions, question);
    }
    g_array_sort(questions, compare_questions);
    return questions;
}

/* The busiest module probably takes longest, so it starts first. */
static int compare_batches(const void *left, const void *right)
{
    const struct batch *a = left, *b = right;
    return DESCENDING(a->count, b->count);
}

/* Settles on the spot the modules that have nothing to read. */
static GArray *batches_to_look_up(struct profile *profile, const GArray *questions)
{
    GArray *batches = g_array_new(false, false, sizeof(struct batch));
    const struct question *all = (const struct question *)questions->data;
    size_t next = 0;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++) {
        struct batch batch = {i, next < questions->len ? &all[next] : NULL, 0};
        for (; next < questions->len && all[next].module == i; next++)
            batch.count++;
        const struct profile_module *module = PROFILE_AT(profile, module, i);
        if (module->symbols != SYMBOLS_PENDING && batch.count == 0)
            continue;
        if (module->kind == MODULE_GAP)
            leave_unnamed(profile, batch);
        else
            g_array_append_val(batches, batch);
    }
    g_array_sort(batches, compare_batches);
    return batches;
}

void profile_symbolize(struct profile *profile)
{
    g_autoptr(GArray) questions = open_questions(profile);
    g_autoptr(GArray) batches = batches_to_look_up(profile, questions);
    g_autofree struct lookup_job *jobs = g_new(struct lookup_job, batches->len);
    for (guint i = 0; i < batches->len; i++)
        jobs[i] = job_for(profile, g_array_index(batches, struct batch, i));
    run_jobs(jobs, batches->len);
    for (guint i = 0; i < batches->len; i++) {
        settle_locations(profile, g_array_index(batches, struct batch, i), &jobs[i]);
        job_clear(&jobs[i]);
    }
}

void profile_make_self_contained(struct profile *profile)
{
    profile_symbolize(profile);
    profile_store_sources(profile);
}

bool profile_symbolize_places(struct profile *profile, uint32_t module, struct code_place *places,
                              size_t count, GError **error)
{
    struct profile_module scratch = *PROFILE_AT(profile, module, module);
    g_autoptr(ElfFile) file = module_file_open(&scratch, error);
    if (!file || count == 0)
        return file != NULL;
    g_autofree struct question *questions = g_new(struct question, count);
    for (size_t i = 0; i < count; i++)
        questions[i] = (struct question){module, i, places[i].address};
    qsort(questions, count, sizeof *questions, compare_questions);

    __attribute__((cleanup(job_clear))) struct lookup_job job =
        job_for(profile, (struct batch){module, questions, count});
    g_autofree bool *by_symbol = g_new(bool, count);
    for (size_t i = 0; i < count; i++)
        by_symbol[i] = places[questions[i].asker].by_symbol;
    job.request.by_symbol = by_symbol;
    pool_run(&job, 1);
    if (!job.answer) {
        g_autofree char *message = explain_no_answer(&job);
        g_set_error_literal(error, MODULE_FILE_ERROR, MODULE_FILE_DAMAGED, message);
        return false;
    }
    g_autofree struct code_place *sorted = g_new(struct code_place, count);
    answer_apply(job.answer, profile, &scratch, sorted);
    for (size_t i = 0; i < count; i++) {
        sorted[i].address = questions[i].address;
        places[questions[i].asker] = sorted[i];
    }
    return true;
}
