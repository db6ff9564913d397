/* What reports say of profiles that are written out by hand. */
#include "tests/unit/support/report_checks.h"

static void run(struct profile *profile, uint64_t samples, const char *stack)
{
    sketch_samples(profile, 0, STATE_RUNNING, samples, stack);
}

static struct profile *renderer(void)
{
    struct profile *profile = sketch_profile(SAMPLING_CPU, 1);
    run(profile, 12, "_start;main@main.c:41;tile@trace.c:88");
    run(profile, 702, "_start;main@main.c:41;tile@trace.c:88;intersect@geometry.h:17");
    run(profile, 147, "_start;main@main.c:41;tile@trace.c:88;shade@trace.c:52;__pow@libm.so.6");
    run(profile, 31, "_start;main@main.c:41;order@scene.c:130;qsort@libc.so.6");
    run(profile, 312, "_start;main@main.c:41;order@scene.c:130;qsort@libc.so.6;depth@scene.c:12");
    return profile;
}

static void the_default_report(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = renderer();
    g_autofree char *text = report_text(profile, "", NULL);
    assert_string_equal(
        text, "./app: 1,204 samples, 1.20 s of CPU on 1 thread, 1000 Hz\n"
              "1.20 s of wall time, 1.0 cores busy\n"
              "Library frames are folded into the lines that call them (--all shows them).\n"
              "\n"
              " total   self    lib      %\n"
              "  1204                100.0  main.c:41  main\n"
              "   861     12          71.5  ├─ trace.c:88  tile\n"
              "   702    702          58.3  │  ├─ geometry.h:17  intersect\n"
              "   147           147   12.2  │  └─ trace.c:52  shade  → pow\n"
              "   343            31   28.5  └─ scene.c:130  order  → qsort\n"
              "   312    312          25.9     └─ scene.c:12  depth\n"
              "\n"
              "Hottest lines\n"
              "  58.3%  geometry.h:17   intersect\n"
              "  25.9%  scene.c:12      depth\n"
              "  12.2%  trace.c:52      shade  → pow\n"
              "   2.6%  scene.c:130     order  → qsort\n");
}

static void rows_are_trimmed_and_ordered_as_asked(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = renderer();
    assert_says(profile, "--min-count 148",
                "   147                 12.2  │  └─ … 1 more (12.2%)\n");
    assert_says(profile, "--min-percent 30", "└─ … 1 more (28.5%)\n");
    assert_says(profile, "--max-depth 1",
                "main\n  1204                100.0  └─ … 2 more (100.0%)");
    assert_says(profile, "--noise-floor 5", "└─ trace.c:52");
    assert_omits(profile, "--noise-floor 5.1", "└─ trace.c:52");
    assert_says(profile, "--sort name", "├─ scene.c:130  order");
    assert_says(profile, "--sort self", "├─ scene.c:130  order");
    assert_says(profile, "--root order", "   343            31  100.0  scene.c:130");
    assert_says(profile, "--hide intersect", "   861    714");
    assert_says(profile, "--callers ^qsort$", "Callers\n   343                 28.5  scene.c:130");
}

static void folded_time_keeps_its_reasons(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    run(profile, 59, "f@a.rs:3;alloc::string::String::clone@libstd.so;__memmove_avx@libc.so.6");
    run(profile, 20,
        "f@a.rs:3;alloc::string::String::clone@libstd.so;malloc@libc.so.6;"
        "_int_malloc@libc.so.6");
    run(profile, 21, "f@a.rs:3;alloc::string::String::clone@libstd.so");
    assert_says(profile, "", "a.rs:3  f  → String::clone (memcpy 59%, malloc 20%)\n");
    run(profile, 50, "f@a.rs:4;core::ptr::drop_in_place<std::sync::MutexGuard<u8>>@libstd.so");
    assert_says(profile, "", "a.rs:4  f  → MutexGuard::drop\n");
}

static void a_recursions_unrecorded_middle_does_not_split_its_lines(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    run(profile, 100, "main@a.c:1;walk@a.c:2;walk@a.c:3");
    run(profile, 100, "main@a.c:1;walk@a.c:2;...;walk@a.c:2;walk@a.c:3");
    assert_says(profile, "", "200         100.0  └─ a.c:3  walk");
    assert_says(profile, "", "only their two ends");
}

static void a_wrapper_used_twice_costs_nobody_their_time(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    run(profile, 100, "timed@a.c:1;outer@a.c:2;timed@a.c:1;inner@a.c:3");
    assert_says(profile, "", "100.0  └─ a.c:2  outer");
    assert_omits(profile, "--recursion fold", "outer");
}

static void deep_and_wide_trees_fit_a_screen_and_keep_their_hot_leaf(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    g_autoptr(GString) deep = g_string_new("main@a.c:1");
    for (int i = 0; i < 100000; i++) {
        g_autofree char *wide = g_strdup_printf("main@a.c:1;wide_%d@a.c:2", i);
        run(profile, 1, wide);
        g_string_append_printf(deep, ";deep_%d@a.c:3", i);
    }
    run(profile, 100000, deep->str);
    static const char *const layouts[] = {"", "--flat", "--inverted", "--callers main"};
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        g_autofree char *text = report_text(profile, layouts[i], NULL);
        g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
        assert_in_range(g_strv_length(lines), 8, 50);
    }
    assert_says(profile, "", "a.c:3  deep_99999\n");
    assert_says(profile, "", "… 100,000 more (50.0%)");
}

static void a_tree_deeper_than_the_width_starts_again_from_the_left(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    g_autoptr(GString) stack = g_string_new("main@a.c:1");
    for (int i = 0; i < 200; i++) {
        g_autofree char *side = g_strconcat(stack->str, ";side@a.c:2", NULL);
        run(profile, 1, side);
        g_string_append_printf(stack, ";step_%d@a.c:3", i);
    }
    assert_says(profile, "--min-count 1 --width 80", "a.c:3  step_198\n");
}

static void the_busiest_of_many_threads_show_though_each_is_small(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1000);
    for (uint32_t i = 0; i < 1000; i++)
        sketch_samples(profile, i, STATE_RUNNING, 1 + i, "work@a.c:1");
    assert_says(profile, "--by thread", "app (thread 1099)");
    assert_says(profile, "--by thread --flat", "app (thread 1099)");
    assert_omits(profile, "--by thread", "app (thread 100)");
}

static void file_and_line_are_never_cut(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    run(profile, 200, "a_long_function_name@one/common/a_long_file_name.c:1234");
    run(profile, 100, "other@two/common/a_long_file_name.c:1");
    assert_says(profile, "", " one/common/a_long_file_name.c:1234  a_long_function_name");
    assert_says(profile, "--width 20", " a_long_file_name.c:1234\n");
}

static void what_is_missing_shows_as_missing(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    run(profile, 500, "main@a.c:1;...;leaf@a.c:2");
    run(profile, 200, "start_thread@libc.so.6;@libgomp.so.1");
    run(profile, 100, "start_thread@libc.so.6;poll_loop@libz.so.1;read@libc.so.6");
    sketch_samples(profile, 0, STATE_RUNNING, 200, "orphan@a.c:3")->end = WALK_NO_TABLE;
    assert_says(profile, "", "└─ [frames not recorded]\n");
    assert_says(profile, "", "20.0  [callers unknown]\n   200    200          20.0  └─ a.c:3");
    assert_says(profile, "", "20% of the stacks are incomplete");
    assert_says(profile, "", "20.0  [OpenMP runtime/wait]\n");
    assert_says(profile, "", "10.0  libz.so.1  poll_loop  → read\n");
    assert_says(profile, "--all", "libgomp.so.1+0x");
}

static void libraries_unfold_when_little_else_is_there(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    run(profile, 100, "main@a.c:1");
    run(profile, 101, "worker@libz.so.1;inflate@libz.so.1");
    assert_says(profile, "", "shown unfolded");
    assert_says(profile, "", "└─ inflate");
    assert_says(profile, "--mine", "worker  → inflate");
}

static void only_a_pools_wait_for_work_is_idle(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_WALL, 9);
    sketch_samples(profile, 0, STATE_IO, 80, "main@a.c:1;read@libc.so.6");
    sketch_samples(profile, 0, STATE_RUNNING, 20, "main@a.c:1;read@libc.so.6");
    for (uint32_t i = 1; i <= 4; i++) {
        sketch_samples(profile, i, STATE_LOCK, 100, "pool@a.c:2;pthread_cond_wait@libc.so.6");
        sketch_samples(profile, i + 4, STATE_LOCK, 100, "busy@a.c:3;pthread_mutex_lock@libc.so.6");
    }
    assert_says(profile, "", "80.0  a.c:3  busy  [lock]  → pthread_mutex_lock\n");
    assert_says(profile, "", "20.0  a.c:1  main  [I/O 80%, running 20%]  → read\n");
    assert_says(profile, "", "4 threads   400 ms  a.c:2  pool  [lock]  → pthread_cond_wait\n");
    assert_says(profile, "--granularity file", "   500           500  100.0  a.c");
    assert_says(profile, "--idle", "44.4  a.c:2  pool  [lock]");
}

static void sleepers_are_idle_only_while_others_work(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_WALL, 6);
    sketch_samples(profile, 0, STATE_LOCK, 100, "main@a.c:1;pthread_join@libc.so.6");
    for (uint32_t i = 1; i <= 4; i++)
        sketch_samples(profile, i, STATE_SLEEP, 100, "fetch@a.c:2;usleep@libc.so.6");
    assert_says(profile, "", "80.0  a.c:2  fetch  [sleep]");

    sketch_samples(profile, 5, STATE_RUNNING, 100, "solve@a.c:3");
    assert_says(profile, "", "4 threads   400 ms  a.c:2  fetch");
}

static void a_pool_that_is_only_waited_for_is_not_idle(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *main_calls, *workers_call;
        enum thread_state main_state, workers_state;
        bool idle;
    } cases[] = {
        {"pthread_join", "poll", STATE_LOCK, STATE_IO, false},
        {"pthread_join", "sem_wait", STATE_LOCK, STATE_LOCK, false},
        {"pthread_join", "waitpid", STATE_LOCK, STATE_SLEEP, false},
        {"waitpid", "poll", STATE_SLEEP, STATE_IO, false},
        {"pthread_cond_wait", "poll", STATE_LOCK, STATE_IO, false},
        {"pthread_cond_wait", "pthread_cond_wait", STATE_LOCK, STATE_LOCK, true},
        {"accept", "pthread_cond_wait", STATE_IO, STATE_LOCK, true},
        {"accept", "epoll_wait", STATE_IO, STATE_IO, true},
        {"read", "pthread_cond_wait", STATE_IO, STATE_LOCK, true},
        {"qsort", "poll", STATE_RUNNING, STATE_IO, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Profile) profile = sketch_profile(SAMPLING_WALL, 5);
        g_autofree char *first = g_strdup_printf("main@a.c:1;%s@libc.so.6", cases[i].main_calls);
        g_autofree char *rest = g_strdup_printf("work@a.c:2;%s@libc.so.6", cases[i].workers_call);
        sketch_samples(profile, 0, cases[i].main_state, 100, first);
        for (uint32_t thread = 1; thread <= 4; thread++) {
            sketch_samples(profile, thread, cases[i].workers_state, 80, rest);
            sketch_samples(profile, thread, STATE_RUNNING, 20, "work@a.c:3");
        }
        check_report(profile, "", "4 threads   320 ms  a.c:2", cases[i].idle);
        check_report(profile, "", "\n   320           320 ", !cases[i].idle);
    }
}

static void a_servers_lone_background_threads_are_idle(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_WALL, 6);
    for (uint32_t i = 0; i < 6; i++)
        PROFILE_AT(profile, thread, i)->end_ns = 100000000;
    sketch_samples(profile, 0, STATE_IO, 30, "main@a.c:1;epoll_wait@libc.so.6");
    sketch_samples(profile, 0, STATE_RUNNING, 70, "main@a.c:2");
    sketch_samples(profile, 1, STATE_LOCK, 100, "purge@a.c:3;pthread_cond_wait@libc.so.6");
    sketch_samples(profile, 2, STATE_SLEEP, 100, "tidy@a.c:4;sleep@libc.so.6");
    sketch_samples(profile, 3, STATE_IO, 100, "admin@a.c:5;accept@libc.so.6");
    sketch_samples(profile, 4, STATE_SLEEP, 100, "master@a.c:6;sigsuspend@libc.so.6");
    sketch_samples(profile, 5, STATE_IO, 100, "load@a.c:7;read@libc.so.6");
    assert_says(profile, "", "400 samples, 400 ms (--idle");
    assert_says(profile, "", "1 thread    100 ms  a.c:");
    assert_says(profile, "", "35.0  a.c:2  main  [running]");
    assert_says(profile, "", "15.0  a.c:1  main  [I/O]");
    assert_says(profile, "", "50.0  a.c:7  load  [I/O]");
}

static void a_client_that_waits_for_its_answer_is_not_idle(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_WALL, 2);
    sketch_samples(profile, 0, STATE_IO, 100, "main@a.c:1;poll@libc.so.6");
    sketch_samples(profile, 1, STATE_LOCK, 100, "purge@a.c:3;pthread_cond_wait@libc.so.6");
    assert_says(profile, "", "100.0  a.c:1  main  [I/O]");
}

static void a_lines_time_in_the_kernel_is_named(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    sketch_samples(profile, 0, STATE_RUNNING, 89, "fill@a.c:1")->mode = MODE_FAULT;
    sketch_samples(profile, 0, STATE_RUNNING, 11, "fill@a.c:1")->mode = MODE_USER;
    sketch_samples(profile, 0, STATE_RUNNING, 98, "sum@a.c:2")->mode = MODE_USER;
    sketch_samples(profile, 0, STATE_RUNNING, 2, "sum@a.c:2")->mode = MODE_FAULT;
    sketch_samples(profile, 0, STATE_RUNNING, 50, "load@a.c:3;read@libc.so.6")->mode = MODE_SYSCALL;
    static const char *const layouts[] = {"", "--flat", "--inverted"};
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        assert_says(profile, layouts[i], "a.c:1  fill  [page faults 89%]\n");
        assert_says(profile, layouts[i], "a.c:2  sum\n");
        assert_says(profile, layouts[i], "a.c:3  load  [system calls 100%]  → read\n");
    }
}

static void time_shows_where_counts_and_percentages_part(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = renderer();
    assert_omits(profile, "", "%    time");
    sketch_samples(profile, 0, STATE_RUNNING, 19, "flush@a.c:1")->weight = 301000000;
    assert_says(profile, "", "%    time");
    assert_says(profile, "", "    19     19          20.0  301 ms  a.c:1");
}

static void threads_that_follow_one_another_are_no_pool(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_WALL, 5);
    sketch_samples(profile, 0, STATE_RUNNING, 100, "main@a.c:1");
    for (uint32_t i = 1; i <= 4; i++) {
        sketch_samples(profile, i, STATE_IO, 100, "ask@a.c:2;poll@libc.so.6");
        PROFILE_AT(profile, thread, i)->start_ns = i * UINT64_C(100000000);
        PROFILE_AT(profile, thread, i)->end_ns = (i + 1) * UINT64_C(100000000);
    }
    assert_says(profile, "", "80.0  a.c:2  ask  [I/O]");
}

static void a_pattern_that_only_a_whole_name_has_gets_a_hint(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    sketch_samples(profile, 0, STATE_RUNNING, 100, "<r::Key as r::Score>::score@a.rs:1");
    sketch_samples(profile, 0, STATE_RUNNING, 50, "(anonymous namespace)::match()@a.cpp:1");
    assert_says(profile, "--focus r::Score", "such as Key::score for <r::Key as r::Score>::score");
    assert_says(profile, "--focus anonymous", "of the 50 samples");
}

static void go_is_not_told_to_add_unwind_tables(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    sketch_samples(profile, 0, STATE_RUNNING, 100, "runtime.systemstack@asm.s:1")->end =
        WALK_NO_TABLE;
    assert_says(profile, "", "where Go's runtime changes stacks");
}

static void the_zone_macros_own_code_is_folded(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    run(profile, 100, "main@a.c:1;sprof_scope_end_@sprof.h:307");
    assert_says(profile, "", "100.0  a.c:1  main  → sprof_scope_end_");
}

static void the_samplers_own_functions_share_one_name(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    run(profile, 30, "main@a.c:1;wrap_wait@libsampler.so");
    run(profile, 30, "main@a.c:1;call_with_care@libsampler.so");
    run(profile, 40, "main@a.c:1;sprof_clear@libsampler.so");
    assert_says(profile, "", "→ [sprof] 60%, sprof_clear 40%");
    assert_says(profile, "--full-names", "wrap_wait 30%");
}

static void ranks_show_their_least_mean_and_most(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 0);
    for (uint32_t rank = 0; rank < 3; rank++) {
        uint32_t index = profile_add_run(profile, &(struct profile_run){.rank = rank});
        index = profile_add_process(profile, &(struct profile_process){.run = index, .pid = 5});
        profile_add_thread(profile, &(struct profile_thread){.process = index, .tid = 5});
        sketch_samples(profile, rank, STATE_RUNNING, 100, "main@a.c:1");
    }
    sketch_samples(profile, 1, STATE_RUNNING, 600, "main@a.c:1;solve@a.c:2");
    assert_says(profile, "", "100 ms  300 ms  700 ms      1  a.c:1");
    assert_says(profile, "--flat", "0 ns  200 ms  600 ms      1  a.c:2");
    assert_says(profile, "", "min 0 ns, mean 200 ms, max 600 ms (rank 1)");
}

static void each_flaw_of_a_recording_gets_its_remedy(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    assert_says(profile, "", "no samples");
    run(profile, 10, "main@a.c:1");
    assert_says(profile, "", "--min-samples");
    struct profile_run *recorded = PROFILE_AT(profile, run, 0);
    recorded->full = FULL_SIZE_LIMIT;
    recorded->losses[LOSS_FULL] = 1234;
    recorded->cpu_ns = 1000000000;
    assert_says(profile, "", "--max-size");
    assert_says(profile, "", "1,234 samples were lost");
    assert_says(profile, "", "990 ms of CPU (99%) unsampled");
    profile_add_process(profile, &(struct profile_process){.name = "busybox", .unsampled = true});
    assert_says(profile, "", "busybox ran unsampled");
}

static void no_timer_is_advised_for_the_start_of_processes(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    run(profile, 400, "main@a.c:1");
    for (int32_t pid = 1; pid < 100; pid++)
        profile_add_process(profile, &(struct profile_process){.pid = pid});
    PROFILE_AT(profile, run, 0)->cpu_ns = 500000000;
    PROFILE_AT(profile, thread, 0)->cpu_ns = 410000000;
    assert_says(profile, "", "most of it is the start of processes");
    PROFILE_AT(profile, thread, 0)->cpu_ns = 490000000;
    assert_says(profile, "", "try --timer precise");
}

static void a_hot_line_is_not_blamed_on_its_little_library_time(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    run(profile, 80, "main@a.c:1");
    run(profile, 20, "main@a.c:1;usleep@libc.so.6");
    assert_says(profile, "", "100.0  a.c:1  main  → usleep\n");
    assert_says(profile, "", "→ usleep 20%");
}

static void control_characters_never_reach_the_terminal(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 1);
    PROFILE_AT(profile, run, 0)->command = "a\033c";
    PROFILE_AT(profile, thread, 0)->name = "t\033c";
    run(profile, 100, "f\033c@\033c.c:1;g\033c@lib\033c.so");
    static const char *const cases[] = {"",
                                        "--flat --by thread",
                                        "--all --full-names",
                                        "--callers f",
                                        "--granularity module",
                                        "--focus f\033"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_omits(profile, cases[i], "\033");
        assert_says(profile, cases[i], "\\x1bc");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_report),
        cmocka_unit_test(rows_are_trimmed_and_ordered_as_asked),
        cmocka_unit_test(folded_time_keeps_its_reasons),
        cmocka_unit_test(a_recursions_unrecorded_middle_does_not_split_its_lines),
        cmocka_unit_test(a_wrapper_used_twice_costs_nobody_their_time),
        cmocka_unit_test(deep_and_wide_trees_fit_a_screen_and_keep_their_hot_leaf),
        cmocka_unit_test(a_tree_deeper_than_the_width_starts_again_from_the_left),
        cmocka_unit_test(the_busiest_of_many_threads_show_though_each_is_small),
        cmocka_unit_test(file_and_line_are_never_cut),
        cmocka_unit_test(what_is_missing_shows_as_missing),
        cmocka_unit_test(libraries_unfold_when_little_else_is_there),
        cmocka_unit_test(only_a_pools_wait_for_work_is_idle),
        cmocka_unit_test(sleepers_are_idle_only_while_others_work),
        cmocka_unit_test(a_pool_that_is_only_waited_for_is_not_idle),
        cmocka_unit_test(a_servers_lone_background_threads_are_idle),
        cmocka_unit_test(a_client_that_waits_for_its_answer_is_not_idle),
        cmocka_unit_test(a_lines_time_in_the_kernel_is_named),
        cmocka_unit_test(time_shows_where_counts_and_percentages_part),
        cmocka_unit_test(threads_that_follow_one_another_are_no_pool),
        cmocka_unit_test(a_pattern_that_only_a_whole_name_has_gets_a_hint),
        cmocka_unit_test(go_is_not_told_to_add_unwind_tables),
        cmocka_unit_test(the_zone_macros_own_code_is_folded),
        cmocka_unit_test(the_samplers_own_functions_share_one_name),
        cmocka_unit_test(ranks_show_their_least_mean_and_most),
        cmocka_unit_test(each_flaw_of_a_recording_gets_its_remedy),
        cmocka_unit_test(no_timer_is_advised_for_the_start_of_processes),
        cmocka_unit_test(a_hot_line_is_not_blamed_on_its_little_library_time),
        cmocka_unit_test(control_characters_never_reach_the_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
