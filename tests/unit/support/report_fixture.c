#include "tests/unit/support/report_fixture.h"

#include <stdlib.h>

enum { PERIOD_NS = 1000000 };

struct view_options *options_from(const char *words)
{
    struct view_options *options = view_options_create();
    g_auto(GStrv) split = g_strsplit(words, " ", 0);
    for (char **word = split; *word; word++) {
        if (!**word)
            continue;
        const char *name = *word + strlen("--");
        const char *value =
            word[1] && *word[1] && !g_str_has_prefix(word[1], "--") ? *++word : NULL;
        GError *error = NULL;
        if (!view_options_set(options, name, value, &error))
            g_error("%s", error->message);
    }
    return options;
}

char *random_filters(GRand *random)
{
    static const char *const on_frames[] = {"root", "focus", "ignore", "hide"};
    GString *words = g_string_new(g_rand_boolean(random) ? "--mine" : "--all");
    for (size_t i = 0; i < G_N_ELEMENTS(on_frames); i++)
        if (g_rand_int_range(random, 0, 4) == 0)
            g_string_append_printf(words, " --%s ^%s_%d$", on_frames[i],
                                   g_rand_int_range(random, 0, 3) ? "user" : "library",
                                   g_rand_int_range(random, 0, 12));
    if (g_rand_int_range(random, 0, 5) == 0)
        g_string_append(words, " --thread worker-0");
    if (g_rand_int_range(random, 0, 5) == 0)
        g_string_append(words, " --pid 1000");
    if (g_rand_int_range(random, 0, 5) == 0)
        g_string_append_printf(words, " --zone zone_%d", g_rand_int_range(random, 0, 5));
    return g_string_free(words, false);
}

char *report_text(const struct profile *profile, const char *words, const struct text_style *style)
{
    g_autoptr(view_options) options = options_from(words);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    report_print(profile, options, style ? style : &(struct text_style){.utf8 = true}, out, out);
    fclose(out);
    return text;
}

struct profile *sketch_profile(enum sampling_clock clock, uint32_t threads)
{
    struct profile *profile = profile_create();
    profile_add_run(profile, &(struct profile_run){
                                 .command = "./app", .rank = -1, .clock = clock, .rate_hz = 1000});
    profile_add_process(profile, &(struct profile_process){.pid = 100, .name = "app"});
    for (uint32_t i = 0; i < threads; i++)
        profile_add_thread(profile, &(struct profile_thread){.tid = 100 + i, .name = "app"});
    return profile;
}

static uint32_t sketch_location(struct profile *profile, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "@", 2);
    const char *place = parts[1] ? parts[1] : "";
    bool in_library = strstr(place, ".so") != NULL;
    g_autofree char *path = g_strconcat(in_library ? "/usr/lib/" : "/src/", place, NULL);
    struct profile_module module = {.kind = strcmp(text, "...") ? MODULE_FILE : MODULE_GAP,
                                    .path = in_library ? path : "/src/app",
                                    .is_executable = !in_library,
                                    .symbols = SYMBOLS_DWARF};
    struct profile_frame frame = {.function = *parts[0] ? parts[0] : NULL};
    char *colon = strrchr(path, ':');
    if (colon) {
        *colon = '\0';
        frame.file = path;
        frame.line = strtoul(colon + 1, NULL, 10);
    }
    uint32_t location = profile_add_location(profile, profile_add_module(profile, &module),
                                             (uintptr_t)profile_intern(profile, text));
    if (!PROFILE_AT(profile, location, location)->frame_count)
        profile_set_frames(profile, location, &frame, 1);
    return location;
}

struct profile_trace *sketch_samples(struct profile *profile, uint32_t thread,
                                     enum thread_state state, uint64_t samples, const char *stack)
{
    struct profile_trace trace = {.thread = thread,
                                  .node = NO_INDEX,
                                  .zone = NO_INDEX,
                                  .state = state,
                                  .samples = samples,
                                  .weight = samples * PERIOD_NS};
    g_auto(GStrv) frames = g_strsplit(stack, ";", 0);
    for (char **frame = frames; *frame; frame++)
        trace.node = profile_add_node(profile, trace.node, sketch_location(profile, *frame));
    struct profile_run *run = PROFILE_AT(profile, run, profile_run_of_thread(profile, thread));
    run->cpu_ns += state == STATE_RUNNING ? trace.weight : 0;
    run->wall_ns += trace.weight;
    uint32_t index = profile_add_trace(profile, &trace);
    return PROFILE_AT(profile, trace, index);
}
