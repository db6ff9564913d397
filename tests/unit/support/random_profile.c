#include "tests/unit/support/random_profile.h"

#include "profile/merge.h"

enum { RATE_HZ = 1000, PERIOD_NS = 1000000, FUNCTIONS = 8, ADDRESSES = 24, ZONES = 5 };
enum { HEAP_INTERVAL = 1 << 19, HEAP_STACKS = 20, HEAP_POINTS = 40 };
enum { PROGRAM, LIBC, STRIPPED, MODULES };

struct generator {
    GRand *random;
    struct random_shape shape;
    struct profile *profile;
};

static uint32_t below(struct generator *generator, uint32_t limit)
{
    return g_rand_int_range(generator->random, 0, limit);
}

static void add_modules(struct generator *generator)
{
    static const struct profile_module modules[MODULES] = {
        [PROGRAM] = {.path = "/home/user/app/app", .build_id = "a1", .symbols = SYMBOLS_DWARF},
        [LIBC] = {.path = "/usr/lib/libc.so.6", .build_id = "b2", .symbols = SYMBOLS_TABLE},
        [STRIPPED] = {.path = "/usr/lib/libz.so.1", .file_size = 9000, .symbols = SYMBOLS_NONE},
    };
    for (int i = 0; i < MODULES; i++) {
        struct profile_module module = modules[i];
        module.is_executable = i == PROGRAM;
        if (generator->shape.unsymbolized)
            module.symbols = SYMBOLS_PENDING;
        profile_add_module(generator->profile, &module);
    }
}

static struct profile_frame frame_of(struct profile *profile, bool user, uint32_t function,
                                     uint32_t offset)
{
    g_autofree char *name = g_strdup_printf("%s_%u", user ? "user" : "library", function);
    g_autofree char *file =
        g_strdup_printf("%s/file_%u.c", user ? "/home/user/app" : "/usr/include", function % 3);
    struct profile_frame frame = {.function = profile_intern(profile, name),
                                  .file = profile_intern(profile, file),
                                  .function_line = 10 * function + 1,
                                  .line = 10 * function + 2 + offset,
                                  .column = 5};
    frame.linkage_name = frame.function;
    frame.function_file = frame.file;
    return frame;
}

static void keep_source_line(struct profile *profile, const struct profile_frame *frame)
{
    g_autofree char *text = g_strdup_printf("    work(%u);", frame->line);
    g_autofree char *checksum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, frame->file, -1);
    struct profile_source source = {.path = frame->file, .checksum = checksum, .line_count = 1};
    profile_add_source(profile, &source, &(struct profile_source_line){frame->line, text});
}

/* An address means the same under every seed, so that any two profiles can be merged. */
static void symbolize(struct profile *profile, uint32_t location, uint32_t module, uint32_t number)
{
    uint32_t function = number % FUNCTIONS, offset = number / FUNCTIONS, count = 1;
    struct profile_frame frames[3] = {0};
    if (module == PROGRAM) {
        frames[0] = frame_of(profile, true, function, offset);
        keep_source_line(profile, &frames[0]);
        for (; count <= number % 5 / 2; count++) {
            frames[count] =
                frame_of(profile, (number + count) % 3, FUNCTIONS + (number + count) % 4, offset);
            frames[count].inlined = true;
        }
    } else if (module == LIBC) {
        frames[0].function = frame_of(profile, false, function, offset).function;
    }
    PROFILE_AT(profile, location, location)->function_address = 0x1000 + 0x100 * function;
    profile_set_frames(profile, location, frames, count);
}

static uint32_t random_location(struct generator *generator)
{
    struct profile *profile = generator->profile;
    uint32_t module = below(generator, 2) ? PROGRAM : below(generator, MODULES);
    uint32_t number = below(generator, ADDRESSES);
    uint64_t address = 0x1000 + 0x100 * (number % FUNCTIONS) + 8 * (number / FUNCTIONS);
    uint32_t location = profile_add_location(profile, module, address);
    if (!generator->shape.unsymbolized && !PROFILE_AT(profile, location, location)->frame_count)
        symbolize(profile, location, module, number);
    return location;
}

/* Most stacks are known ones or branch off them, as in real programs. */
static uint32_t random_stack(struct generator *generator)
{
    struct profile *profile = generator->profile;
    uint32_t known = PROFILE_COUNT(profile, node), depth = 0;
    uint32_t node = known && below(generator, 16) ? below(generator, known) : NO_INDEX;
    for (uint32_t up = node; up != NO_INDEX; up = PROFILE_AT(profile, node, up)->parent)
        depth++;
    uint32_t extra = node == NO_INDEX || below(generator, 2) ? 1 + below(generator, 4) : 0;
    for (; extra && depth < generator->shape.max_depth; extra--, depth++)
        node = profile_add_node(profile, node, random_location(generator));
    return node;
}

static void add_zones(struct generator *generator)
{
    while (PROFILE_COUNT(generator->profile, zone) < ZONES) {
        uint32_t count = PROFILE_COUNT(generator->profile, zone);
        uint32_t parent = count && below(generator, 2) ? below(generator, count) : NO_INDEX;
        g_autofree char *name = g_strdup_printf("zone_%u", below(generator, ZONES));
        profile_add_zone(generator->profile, parent, name);
    }
}

/* Two timings of one zone, one after the other, within the thread's first period. */
static void add_zone_timings(struct generator *generator, uint32_t thread)
{
    uint64_t brief_ns = 100 + below(generator, 1000), long_ns = 2000 + below(generator, 100000);
    uint32_t zone = below(generator, ZONES);
    double deviation = (long_ns - brief_ns) / 2.0;
    struct profile_zone_total total = {.thread = thread,
                                       .zone = zone,
                                       .count = 2,
                                       .sum_ns = brief_ns + long_ns,
                                       .self_ns = brief_ns + long_ns,
                                       .min_ns = brief_ns,
                                       .max_ns = long_ns,
                                       .squared_deviations = 2 * deviation * deviation,
                                       .bucket_count = 2};
    profile_add_zone_total(generator->profile, &total,
                           (struct zone_bucket[]){{brief_ns, 1}, {long_ns, 1}});
    struct profile_zone_event events[] = {{thread, zone, 0, brief_ns},
                                          {thread, zone, brief_ns, long_ns}};
    g_array_append_vals(generator->profile->zone_event_table, events, G_N_ELEMENTS(events));
}

static void add_sample(struct generator *generator, uint32_t thread_index)
{
    struct profile *profile = generator->profile;
    struct profile_trace trace = {.thread = thread_index, .node = random_stack(generator)};
    trace.zone = below(generator, 3) ? NO_INDEX : below(generator, ZONES);
    trace.state = generator->shape.wall ? below(generator, THREAD_STATES) : STATE_RUNNING;
    trace.end = below(generator, 20) ? WALK_COMPLETE : WALK_NO_TABLE;
    trace.samples = trace.state == STATE_RUNNING ? 1 : 1 + below(generator, 5);
    trace.weight = trace.samples * PERIOD_NS + below(generator, PERIOD_NS / 4);

    struct profile_thread *thread = PROFILE_AT(profile, thread, thread_index);
    struct profile_run *run = PROFILE_AT(profile, run, PROFILE_COUNT(profile, run) - 1);
    uint64_t cpu_ns = trace.state == STATE_RUNNING ? trace.weight : 0;
    thread->cpu_ns += cpu_ns;
    run->cpu_ns += cpu_ns;
    thread->end_ns += trace.weight;
    run->wall_ns = run->duration_ns = MAX(run->duration_ns, thread->end_ns);
    profile_add_sample(profile, &trace, thread->end_ns);
}

static void add_heap(struct generator *generator, uint32_t first_thread, uint32_t threads)
{
    struct profile *profile = generator->profile;
    struct profile_run *run = PROFILE_AT(profile, run, PROFILE_COUNT(profile, run) - 1);
    run->measures = MEASURE_BIT(MEASURE_TIME);
    run->heap_interval = HEAP_INTERVAL;
    for (enum measure measure = MEASURE_ALLOCATED; measure <= MEASURE_LEAKED; measure++) {
        run->measures |= MEASURE_BIT(measure);
        for (int i = 0; i < HEAP_STACKS; i++) {
            struct profile_trace trace = {.measure = measure, .zone = NO_INDEX};
            trace.thread = first_thread + below(generator, threads);
            trace.node = random_stack(generator);
            trace.samples = 1 + below(generator, 50);
            trace.weight = trace.samples * HEAP_INTERVAL;
            trace.variance = (double)trace.weight * HEAP_INTERVAL;
            profile_add_trace(profile, &trace);
        }
    }
    for (uint32_t i = 1; i <= HEAP_POINTS; i++) {
        struct profile_heap_point point = {PROFILE_AT(profile, thread, first_thread)->process,
                                           run->duration_ns * i / HEAP_POINTS,
                                           (uint64_t)(i + below(generator, 10)) * HEAP_INTERVAL};
        g_array_append_val(profile->heap_point_table, point);
    }
}

static void add_process(struct generator *generator, uint32_t run, int32_t pid)
{
    struct profile_process process = {
        .run = run, .pid = pid, .parent_pid = 1, .name = "app", .command = "./app input"};
    uint32_t index = profile_add_process(generator->profile, &process);
    for (uint32_t i = 0; i < generator->shape.threads; i++) {
        g_autofree char *name = g_strdup_printf("worker-%u", i);
        struct profile_thread thread = {
            .process = index, .tid = pid + i, .name = name, .end_ns = PERIOD_NS};
        add_zone_timings(generator, profile_add_thread(generator->profile, &thread));
    }
}

static void add_run(struct generator *generator, uint32_t samples)
{
    struct profile *profile = generator->profile;
    uint64_t day_ns = UINT64_C(86400) * 1000000000;
    struct profile_run run = {.command = "./app input",
                              .host = "host",
                              .directory = "/home/user/app",
                              .rank = -1,
                              .recording_id = g_rand_int(generator->random),
                              .clock = generator->shape.wall ? SAMPLING_WALL : SAMPLING_CPU,
                              .rate_hz = RATE_HZ,
                              .start_unix_ns = (20000 + PROFILE_COUNT(profile, run)) * day_ns,
                              .duration_ns = PERIOD_NS,
                              .wall_ns = PERIOD_NS};
    uint32_t index = profile_add_run(profile, &run);
    uint32_t first_thread = PROFILE_COUNT(profile, thread);
    for (uint32_t left = 1 + below(generator, 2); left; left--)
        add_process(generator, index, 1000 + 10000 * PROFILE_COUNT(profile, process));
    uint32_t threads = PROFILE_COUNT(profile, thread) - first_thread;
    for (uint32_t i = 0; i < samples; i++)
        add_sample(generator, first_thread + below(generator, threads));
    if (generator->shape.heap)
        add_heap(generator, first_thread, threads);
}

static void choose_if_open(struct generator *generator, uint32_t *number, uint32_t most)
{
    if (!*number)
        *number = 1 + below(generator, most);
}

struct profile *random_profile(uint32_t seed, const struct random_shape *shape)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct generator generator = {random, shape ? *shape : (struct random_shape){0},
                                  profile_create()};
    choose_if_open(&generator, &generator.shape.samples, 400);
    choose_if_open(&generator, &generator.shape.runs, 3);
    choose_if_open(&generator, &generator.shape.threads, 3);
    choose_if_open(&generator, &generator.shape.max_depth, 24);

    add_modules(&generator);
    add_zones(&generator);
    uint32_t left = generator.shape.samples;
    for (uint32_t runs = generator.shape.runs; runs; runs--) {
        add_run(&generator, left / runs);
        left -= left / runs;
    }
    profile_lay_out_runs(generator.profile);
    return generator.profile;
}
