/* The public calls on a profile: they check their arguments, and the reader does the work.
 *
 * The casts drop a const that is true for the caller: symbols and summaries are added on first
 * need, under the reader's lock, and take nothing away. */
#include "api/sampler/errors.h"
#include "api/sampler/reader.h"

#include <errno.h>
#include <stdlib.h>

int sprof_load(const char *path, sprof_profile **profile)
{
    if (profile)
        *profile = NULL;
    if (!path || !profile)
        return api_fail(EINVAL, "sprof_load needs a path, and a place for the profile");
    WITH_READER(reader);
    if (!reader.ops)
        return -ELIBACC;
    struct error_text error_text;
    int result = reader.ops->load(path, profile, &error_text);
    if (result == 0)
        reader.ops->symbolize(*profile);
    return api_result(result, &error_text);
}

int sprof_save(const sprof_profile *profile, const char *path)
{
    if (!profile || !path || !*path)
        return api_fail(EINVAL, "sprof_save needs a profile and a path");
    WITH_READER(reader);
    struct error_text error_text;
    return api_result(reader.ops->save((sprof_profile *)profile, path, &error_text), &error_text);
}

void sprof_profile_free(sprof_profile *profile)
{
    if (!profile)
        return;
    WITH_READER(reader);
    reader.ops->destroy(profile);
}

static int render(const sprof_profile *profile, const struct print_request *request, char **text,
                  size_t *size)
{
    WITH_READER(reader);
    FILE *memory = open_memstream(text, size);
    if (!memory)
        return api_fail(ENOMEM, "there is no memory for the report");
    struct error_text error_text;
    int result = reader.ops->print((sprof_profile *)profile, request, memory, &error_text);
    bool incomplete = ferror(memory);
    if (fclose(memory) != 0 || incomplete)
        return api_fail(ENOMEM, "there is no memory for the report");
    return api_result(result, &error_text);
}

/* Writes only after the reader is let go, so that a full pipe holds up nobody else. */
static int print(const sprof_profile *profile, FILE *out, const struct sprof_print_options *given,
                 bool zones)
{
    if (!profile || !out)
        return api_fail(EINVAL, "printing needs a profile and a stream");
    struct sprof_print_options options;
    int result = api_take_options(&options, API_SIZES(sprof_print_options), given);
    if (result < 0)
        return result;

    char *text = NULL;
    size_t size = 0;
    result = render(profile, &(struct print_request){zones, options.arguments, out}, &text, &size);
    errno = EIO; /* for a stream whose failure sets none */
    if (result == 0 && (fwrite(text, 1, size, out) != size || fflush(out) != 0))
        result = api_fail(errno, "cannot write the report: %m");
    free(text);
    return result;
}

int sprof_print(const sprof_profile *profile, FILE *out, const struct sprof_print_options *options)
{
    return print(profile, out, options, false);
}

int sprof_print_zones(const sprof_profile *profile, FILE *out,
                      const struct sprof_print_options *options)
{
    return print(profile, out, options, true);
}

static int get(const sprof_profile *profile, enum profile_part part, uint64_t index, void *result,
               struct api_sizes sizes)
{
    if (!profile)
        return api_fail(EINVAL, "the profile is NULL");
    int checked = api_check_result(result, sizes);
    if (checked < 0)
        return checked;
    WITH_READER(reader);
    union profile_row row;
    if (!reader.ops->get((sprof_profile *)profile, part, index, &row))
        return part == PART_TIMINGS ? api_fail(ENODATA, "the profile is not from sprof_bench")
                                    : api_fail(ENOENT, "the profile has no such entry");
    api_give_result(result, &row, sizes.now);
    return 0;
}

int sprof_select_measure(sprof_profile *profile, const char *name)
{
    if (!profile || !name)
        return api_fail(EINVAL, "sprof_select_measure needs a profile and a name");
    WITH_READER(reader);
    struct error_text error_text;
    return api_result(reader.ops->select_measure(profile, name, &error_text), &error_text);
}

int sprof_get_measure(const sprof_profile *profile, size_t index, struct sprof_measure *measure)
{
    return get(profile, PART_MEASURE, index, measure, API_SIZES(sprof_measure));
}

int sprof_get_summary(const sprof_profile *profile, struct sprof_summary *summary)
{
    return get(profile, PART_SUMMARY, 0, summary, API_SIZES_GROWN(sprof_summary, measure));
}

int sprof_get_stack(const sprof_profile *profile, size_t index, struct sprof_stack *stack)
{
    return get(profile, PART_STACK, index, stack, API_SIZES_GROWN(sprof_stack, weight));
}

int sprof_get_frame(const sprof_profile *profile, uint64_t id, struct sprof_frame *frame)
{
    return get(profile, PART_FRAME, id, frame, API_SIZES(sprof_frame));
}

int sprof_get_sample(const sprof_profile *profile, size_t index, struct sprof_sample *sample)
{
    return get(profile, PART_SAMPLE, index, sample, API_SIZES_GROWN(sprof_sample, weight));
}

int sprof_get_zone(const sprof_profile *profile, size_t index, struct sprof_zone *zone)
{
    return get(profile, PART_ZONE, index, zone, API_SIZES(sprof_zone));
}

int sprof_get_zone_event(const sprof_profile *profile, size_t index, struct sprof_zone_event *event)
{
    return get(profile, PART_ZONE_EVENT, index, event, API_SIZES(sprof_zone_event));
}

int sprof_get_timings(const sprof_profile *profile, struct sprof_timings *timings)
{
    return get(profile, PART_TIMINGS, 0, timings, API_SIZES_GROWN(sprof_timings, has_heap));
}
