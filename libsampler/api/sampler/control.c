/* The public calls that steer the recording. */
#include "api/sampler/control.h"

#include "api/sampler/errors.h"
#include "api/sampler/reader.h"
#include "capture/handler/samples.h"
#include "capture/heap/heap.h"
#include "capture/process/session.h"
#include "capture/threads/threads.h"
#include "format/generation.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>

/* Of a recording in memory. */
static struct settings in_force;
static bool ever_started, holds_samples;

int control_check_sampling(uint32_t rate_hz, enum sprof_clock clock)
{
    if (rate_hz > RATE_MAX_HZ)
        return api_fail(EINVAL, "rate_hz is %u, but can be at most %d", rate_hz, RATE_MAX_HZ);
    if ((unsigned)clock > SPROF_CLOCK_WALL)
        return api_fail(EINVAL, "clock must be SPROF_CLOCK_CPU or SPROF_CLOCK_WALL");
    return 0;
}

static int refuse_in_sandbox(void)
{
    return api_fail(EPERM, "this process's seccomp filter forbids calls that sampling needs");
}

int control_create_recording(const struct settings *settings)
{
    struct error_text error_text;
    if (session_is_confined())
        return refuse_in_sandbox();
    if (!sampler.writer.recording)
        in_force.max_size = settings->max_size ?: RECORDING_DEFAULT_SIZE;
    errno = 0;
    return session_create(settings, &error_text)
               ? 0
               : api_fail(errno ?: ELIBACC, "%s", error_text.text);
}

static int check_options(const struct sprof_options *options)
{
    if ((unsigned)options->timer > SPROF_TIMER_PRECISE)
        return api_fail(EINVAL, "timer must be one of enum sprof_timer");
    if (options->max_size &&
        (options->max_size < RECORDING_MIN_SIZE || options->max_size > RECORDING_MAX_SIZE))
        return api_fail(EINVAL, "max_size must be from 64 KiB to 64 GiB");
    if (options->heap_interval > HEAP_MAX_INTERVAL)
        return api_fail(EINVAL, "heap_interval can be at most 1 GiB");
    return control_check_sampling(options->rate_hz, options->clock);
}

/* Samples of one profile share a rate and a clock, so what is left unsaid stays as it was. */
static int choose_settings(const struct sprof_options *options, struct settings *settings)
{
    *settings = (struct settings){.rate_hz = options->rate_hz,
                                  .clock = (enum sampling_clock)options->clock,
                                  .timer = (enum sampling_timer)options->timer,
                                  .max_size = options->max_size ?: in_force.max_size,
                                  .heap = options->heap_interval != 0,
                                  .heap_interval = options->heap_interval};
    struct error_text error_text;
    if (!heap_choose_settings(settings, &error_text))
        return api_fail(ELIBACC, "%s", error_text.text);
    const struct recording_header *recording = sampler.writer.recording;
    if (recording && settings->max_size != in_force.max_size)
        return api_fail(EBUSY, "max_size was fixed by the first sprof_start or sprof_bench");
    if (recording && holds_samples) {
        if ((settings->rate_hz && settings->rate_hz != recording->rate_hz) ||
            (settings->clock && settings->clock != in_force.clock))
            return api_fail(EBUSY, "the samples so far have another rate or clock; "
                                   "call sprof_clear first");
        settings->rate_hz = in_force.rate_hz;
        settings->clock = in_force.clock;
        settings->timer = settings->timer ?: in_force.timer;
        settings->heap_interval = settings->heap_interval ?: in_force.heap_interval;
    }
    return settings_check(settings, &error_text) ? 0 : api_fail(EINVAL, "%s", error_text.text);
}

static bool is_recording(void)
{
    return sampler.running && !recording_is_paused(sampler.writer.recording);
}

/* The first turn ends the generation, and the second recycles it. */
static bool empty_recording(void)
{
    threads_count_cpu_time();
    for (int turn = 0; turn < 2; turn++)
        if (!recording_turn(sampler.writer.recording, monotonic_ns()))
            return false;
    stack_tree_release_index(&sampler.writer);
    return true;
}

void control_tidy_recording(void)
{
    if (!session_file() && !holds_samples && !threads_in_bench)
        empty_recording();
}

static int prepare_in_memory(const struct sprof_options *options)
{
    struct settings settings;
    int result = choose_settings(options, &settings);
    if (result < 0)
        return result;
    /* So that the timeline starts here, and not at an earlier bench or clear. */
    if (sampler.writer.recording)
        control_tidy_recording();
    if ((result = control_create_recording(&settings)) < 0)
        return result;
    settings.max_size = in_force.max_size;
    in_force = settings;
    ever_started = holds_samples = true;
    return 0;
}

int sprof_start(const struct sprof_options *given)
{
    struct sprof_options options;
    int result = api_take_options(&options, API_SIZES_GROWN(sprof_options, heap_interval), given);
    if (result < 0 || (result = check_options(&options)) < 0)
        return result;
    WITH_SESSION();
    if (session_is_confined())
        return refuse_in_sandbox();
    if (!session_file() && !is_recording() && (result = prepare_in_memory(&options)) < 0)
        return result;
    result = session_start(&in_force);
    return result < 0 ? api_fail(-result, "recording was started already") : 0;
}

int sprof_stop(void)
{
    WITH_SESSION();
    int result = session_stop();
    return result < 0 ? api_fail(-result, "nothing is being recorded") : 0;
}

int sprof_clear(void)
{
    WITH_SESSION();
    if (!sampler.writer.recording)
        return 0;
    if (sampler.writer.recording->rotating)
        return api_fail(EBUSY, "a recording under sprof run --rotate cannot be cleared");
    if (threads_in_bench)
        return api_fail(EBUSY, "sprof_bench is under way; clear when it has returned");
    if (!empty_recording())
        return api_fail(EBUSY, "another process is clearing this recording");
    holds_samples = is_recording();
    return 0;
}

int sprof_name_thread(const char *name)
{
    if (!name)
        return api_fail(EINVAL, "the thread's name is NULL");
    size_t length = strnlen(name, THREAD_NAME_SIZE - 1);
    while (length && (name[length] & 0xc0) == 0x80) /* no half characters */
        length--;
    char kept[THREAD_NAME_SIZE] = "";
    if (prctl(PR_SET_NAME, memcpy(kept, name, length)) != 0)
        return api_fail(errno, "cannot name the thread: %m");
    struct thread *thread = thread_adopt_caller() ?: this_thread.thread;
    if (thread)
        refresh_thread_name(thread);
    return 0;
}

int control_read_recording(const struct reader_ops *ops, const struct bench_run *bench,
                           sprof_profile **profile)
{
    struct error_text error_text;
    return api_result(ops->read_recording(sampler.writer.recording, sampler.writer.mapped_size,
                                          bench, profile, &error_text),
                      &error_text);
}

static int take_snapshot(const struct reader_ops *ops, sprof_profile **profile)
{
    WITH_SESSION();
    if (!session_file() && !ever_started)
        return api_fail(ENODATA, "nothing was recorded; call sprof_start first");
    threads_count_cpu_time();
    return control_read_recording(ops, NULL, profile);
}

static int retrieve(sprof_profile **profile, bool with_symbols)
{
    if (!profile)
        return api_fail(EINVAL, "the place for the profile is NULL");
    *profile = NULL;
    WITH_READER(reader);
    int result = reader.ops ? take_snapshot(reader.ops, profile) : -ELIBACC;
    if (result == 0 && with_symbols)
        reader.ops->symbolize(*profile);
    return result;
}

int sprof_retrieve(sprof_profile **profile)
{
    return retrieve(profile, true);
}

int sprof_retrieve_raw(sprof_profile **profile)
{
    return retrieve(profile, false);
}
