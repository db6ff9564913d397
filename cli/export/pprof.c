/* pprof's protocol buffer, before compression. Messages that follow each other read as one, so each
 * sample and table row goes out as a Profile of its own, and the whole is never in memory. */
#include "cli/export/facts.h"
#include "cli/export/formats.h"
#include "cli/export/labels.h"
#include "pprof.pb-c.h"
#include "profile/summary.h"
#include "view/numbering.h"

enum { MAX_LABELS = 10 };

/* pprof has one location for a call and all that is inlined at it; a view has a node for each. */
struct node_location {
    uint32_t chain;  /* the frames from the real call down to this node */
    uint32_t caller; /* the node above them */
    uint32_t id;     /* 0 until a sample needs it */
};

struct writer {
    const struct view *view;
    const struct profile *profile;
    FILE *out;
    GByteArray *packed;
    struct node_location *nodes;
    struct numbering *texts;
    struct numbering *chains;    /* of a shorter chain, or NO_INDEX, and a frame */
    struct numbering *locations; /* of chains */
    struct numbering *functions; /* of a view's function and the text of a file */
    struct numbering *mappings;  /* of modules */
};

static void put(struct writer *writer, const Pprof__Profile *message)
{
    g_byte_array_set_size(writer->packed, pprof__profile__get_packed_size(message));
    fwrite(writer->packed->data, 1, pprof__profile__pack(message, writer->packed->data),
           writer->out);
}

#define PUT_ROW(writer, table, row)                                                                \
    do {                                                                                           \
        Pprof__Profile message = PPROF__PROFILE__INIT;                                             \
        message.table = (typeof(row)[]){row};                                                      \
        message.n_##table = 1;                                                                     \
        put(writer, &message);                                                                     \
    } while (0)

static int64_t text_index(struct writer *writer, const char *text)
{
    return number_of_text(writer->texts, text ?: "");
}

static Pprof__Measure measure_of(struct writer *writer, const char *name, const char *unit)
{
    Pprof__Measure measure = PPROF__MEASURE__INIT;
    measure.name_text = text_index(writer, name);
    measure.unit_text = text_index(writer, unit);
    return measure;
}

static Pprof__Measure measure_of_view(struct writer *writer)
{
    /* pprof and its kin know the heap by these names. */
    static const char *const names[MEASURES] = {[MEASURE_ALLOCATED] = "alloc_space",
                                                [MEASURE_ALLOCATIONS] = "alloc_objects",
                                                [MEASURE_PEAK] = "inuse_space",
                                                [MEASURE_LEAKED] = "inuse_space"};
    const struct view *view = writer->view;
    return measure_of(writer, names[view->measure] ?: view_measure_name(view),
                      view_unit(view) == UNIT_NS ? "nanoseconds" : unit_name(view_unit(view)));
}

static void put_head(struct writer *writer, const struct profile_summary *summary)
{
    Pprof__Measure count = measure_of(writer, "samples", "count");
    Pprof__Measure weight = measure_of_view(writer);
    g_autofree char *command = label_profile(writer->profile);
    Pprof__Profile head = PPROF__PROFILE__INIT;
    head.measures = (Pprof__Measure *[]){&count, &weight};
    head.n_measures = 2;
    head.period_measure = &weight;
    head.period = summary->measure == MEASURE_TIME
                      ? period_ns(summary)
                      : MAX(summary->weight / MAX(summary->samples, 1), 1);
    head.start_unix_ns = timeline_origin_unix_ns(writer->profile);
    head.duration_ns = summary->wall_ns;
    const struct view_options *options = writer->view->options;
    if (options->has_time) {
        uint64_t end_ns = MIN(options->to_ns, timeline_end_ns(writer->profile));
        head.start_unix_ns += options->from_ns;
        head.duration_ns = end_ns - MIN(options->from_ns, end_ns);
    }
    head.comment_text = (int64_t[]){text_index(writer, command)};
    head.n_comment_text = 1;
    put(writer, &head);
}

static void find_chains(struct writer *writer)
{
    const struct view *view = writer->view;
    for (uint32_t i = 0; i < VIEW_COUNT(view, node); i++) {
        const struct view_node *node = VIEW_AT(view, node, i);
        const struct view_frame *frame = VIEW_AT(view, frame, node->frame);
        struct node_location above = {.chain = NO_INDEX, .caller = node->parent};
        if (frame->inlined && node->parent != NO_INDEX &&
            VIEW_AT(view, frame, VIEW_AT(view, node, node->parent)->frame)->location ==
                frame->location)
            above = writer->nodes[node->parent];
        writer->nodes[i] = (struct node_location){
            number_of(writer->chains, key_of_pair(above.chain, node->frame)), above.caller, 0};
    }
}

static void find_location_ids(struct writer *writer, uint32_t node, GArray *ids)
{
    g_array_set_size(ids, VIEW_AT(writer->view, node, node)->depth + 1);
    guint count = 0;
    for (; node != NO_INDEX; node = writer->nodes[node].caller) {
        struct node_location *location = &writer->nodes[node];
        if (!location->id)
            location->id = number_of_integer(writer->locations, location->chain) + 1;
        g_array_index(ids, uint64_t, count++) = location->id;
    }
    g_array_set_size(ids, count);
}

struct labels {
    Pprof__Label storage[MAX_LABELS], *list[MAX_LABELS];
    size_t count;
};

/* The format cannot hold an empty text or the number 0. */
static void add_label(struct writer *writer, struct labels *labels, const char *key,
                      const char *text, int64_t number)
{
    Pprof__Label *label = &labels->storage[labels->count];
    pprof__label__init(label);
    label->key_text = text_index(writer, key);
    label->value_text = text_index(writer, text);
    label->number = number;
    if (label->value_text || label->number)
        labels->list[labels->count++] = label;
}

static void find_labels(struct writer *writer, const struct profile_trace *trace,
                        struct labels *labels)
{
    const struct profile_thread *thread = PROFILE_AT(writer->profile, thread, trace->thread);
    const struct profile_process *process = PROFILE_AT(writer->profile, process, thread->process);
    const struct profile_run *run = PROFILE_AT(writer->profile, run, process->run);
    labels->count = 0;
    add_label(writer, labels, "thread", thread->name, 0);
    add_label(writer, labels, "process", process->name, 0);
    add_label(writer, labels, "pid", NULL, process->pid);
    add_label(writer, labels, "tid", NULL, thread->tid);
    if (view_is_wall(writer->view))
        add_label(writer, labels, "state", state_name(trace->state), 0);
    if (trace->mode != MODE_UNKNOWN)
        add_label(writer, labels, "mode", mode_name(trace->mode), 0);
    if (run->rank >= 0) {
        g_autofree char *rank = g_strdup_printf("%d", run->rank);
        add_label(writer, labels, "rank", rank, 0);
    }
    if (trace->zone != NO_INDEX) {
        g_autoptr(GPtrArray) zones = zone_path(writer->profile, trace->zone);
        add_label(writer, labels, "zone", zones->pdata[zones->len - 1], 0);
        g_ptr_array_add(zones, NULL);
        g_autofree char *path = g_strjoinv("/", (char **)zones->pdata);
        add_label(writer, labels, "zone_path", path, 0);
    }
}

static void put_samples(struct writer *writer)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint64_t));
    const struct profile_trace *labelled = NULL;
    struct labels labels;
    for (uint32_t i = 0; i < VIEW_COUNT(writer->view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(writer->view, trace, i);
        const struct profile_trace *source = view_source(writer->view, i);
        if (!labelled || labelled->thread != source->thread || labelled->zone != source->zone ||
            labelled->state != source->state)
            find_labels(writer, labelled = source, &labels);
        find_location_ids(writer, trace->node, ids);
        Pprof__Sample sample = PPROF__SAMPLE__INIT;
        sample.location_ids = (uint64_t *)ids->data;
        sample.n_location_ids = ids->len;
        sample.values = (int64_t[]){trace->amount.samples, trace->amount.weight};
        sample.n_values = 2;
        sample.labels = labels.list;
        sample.n_labels = labels.count;
        PUT_ROW(writer, samples, &sample);
    }
}

/* pprof keeps the file with the function, so a function with lines in two files is two. */
static uint64_t put_function(struct writer *writer, const struct view_frame *frame)
{
    uint32_t known = writer->functions->count, file = text_index(writer, frame->file);
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = number_of(writer->functions, key_of_pair(frame->function, file)) + 1;
    if (function.id <= known)
        return function.id;
    function.name_text = text_index(writer, frame->name);
    function.file_text = file;
    const struct profile_frame *symbol = view_symbol_of(writer->view, frame);
    /* pprof takes two equal names for one that it still has to demangle and shorten. */
    if (symbol && g_strcmp0(symbol->linkage_name, frame->name) != 0)
        function.linkage_name_text = text_index(writer, symbol->linkage_name);
    function.first_line = first_line_of(writer->view, frame);
    PUT_ROW(writer, functions, &function);
    return function.id;
}

static void put_location(struct writer *writer, uint32_t number)
{
    Pprof__Location location = PPROF__LOCATION__INIT;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t chain = numbered_integer(writer->locations, number); chain != NO_INDEX;) {
        struct pair link = numbered_pair(writer->chains, chain);
        const struct view_frame *frame = VIEW_AT(writer->view, frame, link.low);
        Pprof__Line *line = g_new(Pprof__Line, 1);
        pprof__line__init(line);
        line->function_id = put_function(writer, frame);
        line->number = frame->line;
        line->column = frame->column;
        g_ptr_array_add(lines, line);
        if (view_module_of(writer->view, frame))
            location.mapping_id = number_of_integer(writer->mappings, frame->module) + 1;
        if (has_address(writer->view, frame))
            location.address = frame->address;
        chain = link.high;
    }
    location.id = number + 1;
    location.lines = (Pprof__Line **)lines->pdata;
    location.n_lines = lines->len;
    PUT_ROW(writer, locations, &location);
}

/* A mapping that spans everything tells pprof that addresses are already those of the ELF file.
 * What sprof could not name is not to be looked up again in whatever file lies there now. */
static void put_mapping(struct writer *writer, uint32_t number)
{
    const struct profile_module *module =
        PROFILE_AT(writer->profile, module, numbered_integer(writer->mappings, number));
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = number + 1;
    mapping.limit = UINT64_MAX;
    mapping.path_text = text_index(writer, module->path);
    mapping.build_id_text = text_index(writer, module->build_id);
    mapping.has_functions = true;
    mapping.has_files = mapping.has_lines = mapping.has_inlined_calls =
        module->symbols == SYMBOLS_DWARF || module->symbols == SYMBOLS_GO_TABLE;
    PUT_ROW(writer, mappings, &mapping);
}

/* That of the process with the most time, rather than a shell or a launcher that started it. */
static uint32_t main_program(const struct view *view)
{
    const struct profile *profile = view->profile;
    g_autofree uint64_t *times = g_new0(uint64_t, PROFILE_COUNT(profile, module));
    uint32_t busiest = NO_INDEX;
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        uint32_t thread = view_source(view, i)->thread;
        uint32_t process = PROFILE_AT(profile, thread, thread)->process;
        uint32_t program = PROFILE_AT(profile, process, process)->executable;
        if (program == NO_INDEX)
            continue;
        times[program] += trace->amount.weight;
        if (busiest == NO_INDEX || times[program] > times[busiest])
            busiest = program;
    }
    return busiest;
}

void export_pprof(const struct view *view, FILE *out)
{
    g_autoptr(GByteArray) packed = g_byte_array_new();
    g_autofree struct node_location *nodes = g_new(struct node_location, VIEW_COUNT(view, node));
    g_auto(numbering) texts = {0};
    g_auto(numbering) chains = {0};
    g_auto(numbering) locations = {0};
    g_auto(numbering) functions = {0};
    g_auto(numbering) mappings = {0};
    struct writer writer = {view,   view->profile, out,        packed,     nodes,
                            &texts, &chains,       &locations, &functions, &mappings};
    number_of_text(&texts, "");
    uint32_t program = main_program(view);
    if (program != NO_INDEX)
        number_of_integer(&mappings, program);

    struct profile_summary summary = profile_summarize_measure(view->profile, view->measure);
    put_head(&writer, &summary);
    find_chains(&writer);
    put_samples(&writer);
    for (uint32_t i = 0; i < locations.count; i++)
        put_location(&writer, i);
    for (uint32_t i = 0; i < mappings.count; i++)
        put_mapping(&writer, i);
    for (uint32_t i = 0; i < texts.count; i++) {
        g_autofree char *label = label_text(numbered_text(&texts, i));
        PUT_ROW(&writer, texts, label);
    }
}
