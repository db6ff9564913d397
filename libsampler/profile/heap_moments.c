#include "profile/heap_moments.h"

#include "profile/compare.h"

struct image {
    uint64_t recording_id, start_unix_ns, peak;
    int32_t pid;
    uint32_t row;
};

static int compare_images(const void *left, const void *right)
{
    const struct image *a = left, *b = right;
    return ASCENDING(a->recording_id, b->recording_id)
               ?: ASCENDING(a->pid, b->pid)    ?: ASCENDING(a->start_unix_ns, b->start_unix_ns);
}

static GArray *list_images(const struct profile *profile)
{
    g_autofree uint64_t *peaks = g_new0(uint64_t, PROFILE_COUNT(profile, process));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        if (trace->measure == MEASURE_PEAK)
            peaks[PROFILE_AT(profile, thread, trace->thread)->process] += trace->weight;
    }
    GArray *images = g_array_new(false, false, sizeof(struct image));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, process); i++) {
        const struct profile_process *process = PROFILE_AT(profile, process, i);
        const struct profile_run *run = PROFILE_AT(profile, run, process->run);
        struct image image = {run->recording_id, run->start_unix_ns, peaks[i], process->pid, i};
        if (process->heap != HEAP_NOT_RECORDED)
            g_array_append_val(images, image);
    }
    g_array_sort(images, compare_images);
    return images;
}

void profile_choose_heap_moments(struct profile *profile)
{
    if (!(profile_measures(profile) & HEAP_MEASURES))
        return;
    g_autoptr(GArray) list = list_images(profile);
    const struct image *images = (const struct image *)list->data, *highest = images;
    g_autofree measure_set *dropped = g_new0(measure_set, PROFILE_COUNT(profile, process));
    for (uint32_t i = 1; i < list->len; i++) {
        const struct image *image = &images[i], *before = image - 1;
        if (image->recording_id != before->recording_id || image->pid != before->pid) {
            highest = image;
            continue;
        }
        dropped[image->peak > highest->peak ? highest->row : image->row] |=
            MEASURE_BIT(MEASURE_PEAK);
        highest = image->peak > highest->peak ? image : highest;
        struct profile_process *earlier = PROFILE_AT(profile, process, before->row);
        if (earlier->heap == HEAP_STILL_IN_USE && before->start_unix_ns < image->start_unix_ns) {
            dropped[before->row] |= MEASURE_BIT(MEASURE_LEAKED);
            earlier->heap = HEAP_CLEANED_UP;
        }
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        if (dropped[PROFILE_AT(profile, thread, trace->thread)->process] >> trace->measure & 1)
            profile_trace_empty(trace);
    }
}
