/* The parts of symbolizing that work on text: linkage names and perf maps. */
#include "symbols/lookup/demangle.h"
#include "symbols/lookup/regular_file.h"
#include "symbols/runtimes/jit_names.h"
#include "symbols/runtimes/perf_map.h"
#include "symbols/symbolize.h"

#include <dlfcn.h>
#include <elf.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_demangles(const char *symbol, const char *expected)
{
    g_autofree char *name = demangle_symbol(symbol);
    assert_string_equal(name ? name : "(as it is)", expected);
}

static void each_language_is_demangled(void **state G_GNUC_UNUSED)
{
    assert_demangles("_ZN4shop4rankEi", "shop::rank(int)");
    assert_demangles("_ZN4shop4rankEi.cold", "shop::rank(int) [clone .cold]");
    assert_demangles("_Znwm@plt", "operator new(unsigned long)@plt");
    assert_demangles("_ZN4shop4rank17h0123456789abcdefE", "shop::rank");
    assert_demangles("_ZN4shop4rank17h0123456789abcdefE.llvm.1234", "shop::rank");
    assert_demangles("_RNvCs1234_4shop4rank", "shop::rank");
    assert_demangles("__heat_flow_MOD_relax", "heat_flow::relax");
    assert_demangles("_QMheatPrelax", "heat::relax");
    assert_demangles("_D4shop4rankFiZi", "shop.rank(int)");
    g_autofree char *ada = demangle_ada("shop__orders__rank__2");
    g_autofree char *java = demangle_java("_ZN4shop5Order4rankEJii");
    assert_string_equal(ada, "shop.orders.rank");
    assert_string_equal(java, "shop.Order.rank(int)");
}

static void other_names_stay_as_they_are(void **state G_GNUC_UNUSED)
{
    const char *names[] = {"",     "_", "__",      "_Z",   "_R",    "_Q",
                           "main", "i", "__MOD_x", "_Run", "_Zebra"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_demangles(names[i], "(as it is)");
}

static void a_long_name_is_demangled(void **state G_GNUC_UNUSED)
{
    g_autofree char *type = g_strnfill(3000, 'T');
    g_autofree char *symbol = g_strconcat("_Z1f3000", type, NULL);
    g_autofree char *name = demangle(symbol);
    assert_true(name && g_str_has_prefix(name, "f(TTT"));
}

static void a_name_that_doubles_at_each_step_stays_mangled(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) symbol = g_string_new("_Z1f1AIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        g_string_append_printf(symbol, "S_IS%c_S%c_E", *digit, *digit);
    assert_demangles(symbol->str, "(as it is)");
}

static void assert_map_names(const char *map, const char *expected)
{
    struct place place = {.address = 0x1010};
    GStringChunk *names = g_string_chunk_new(64);
    g_autofree char *unterminated = g_memdup2(map, strlen(map));
    perf_map_apply((struct cursor){.data = (uint8_t *)unterminated, .size = strlen(map)},
                   (struct places){&place, &place + 1}, names);
    assert_string_equal(place.symbol ? place.symbol : "(none)", expected);
    g_string_chunk_free(names);
}

static void perf_maps_are_read_as_runtimes_write_them(void **state G_GNUC_UNUSED)
{
    assert_map_names("1000 20 JS:*churn /a b.js:1:15\n", "JS:*churn /a b.js:1:15");
    assert_map_names("0x0000000000001000 0x0020 Main.run\r\n", "Main.run");
    assert_map_names("1000 20 earlier\n1008 10 later\n", "later");
    assert_map_names("\nnonsense\n1000\n1000 20\n1000 20 good\n1000 2x bad\n", "good");
}

static void a_perf_map_names_only_what_it_covers(void **state G_GNUC_UNUSED)
{
    assert_map_names("1000 10 before\n1011 10 after\n1010 0 empty\n", "(none)");
    assert_map_names("2000 ffffffffffffffff wraps\n", "(none)");
    assert_map_names("1000 20 half-writt", "(none)");
}

static void assert_jit_name(const char *whole, const char *name, const char *file, uint32_t line)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(64);
    struct function function = function_of_jit_name(whole, strings);
    assert_string_equal(function.name, name);
    assert_string_equal(function.file ?: "", file);
    assert_int_equal(function.line, line);
}

static void runtimes_names_give_their_files(void **state G_GNUC_UNUSED)
{
    assert_jit_name("py::Shop.total:/a b/shop.py", "py::Shop.total", "/a b/shop.py", 0);
    assert_jit_name("JS:*get size /a b.js:12:15", "get size", "/a b.js", 12);
    assert_jit_name("JS:~ file:///shop.mjs:1:1", "(anonymous)", "/shop.mjs", 1);
    assert_jit_name("LazyCompile:^emit node:events:466", "emit", "node:events", 466);
    assert_jit_name("JS:mystery", "JS:mystery", "", 0);
    assert_jit_name("long Shop.total(int)", "long Shop.total(int)", "", 0);
}

static void a_place_may_be_named_without_reading_dwarf(void **state G_GNUC_UNUSED)
{
    struct stat status;
    Dl_info loaded;
    assert_int_equal(stat("/proc/self/exe", &status), 0);
    assert_true(dladdr(assert_map_names, &loaded));
    bool is_moved = ((const Elf64_Ehdr *)loaded.dli_fbase)->e_type == ET_DYN;
    uint64_t address = (uintptr_t)assert_map_names - (is_moved ? (uintptr_t)loaded.dli_fbase : 0);
    g_autoptr(Profile) profile = profile_create();
    uint32_t module = profile_add_module(
        profile, &(struct profile_module){.kind = MODULE_FILE,
                                          .path = "/proc/self/exe",
                                          .file_size = status.st_size,
                                          .file_mtime_ns = modification_time_ns(&status)});
    struct code_place place = {address, .by_symbol = true};
    assert_true(profile_symbolize_places(profile, module, &place, 1, NULL));
    const struct profile_frame *frame = PROFILE_AT(profile, frame, place.first_frame);
    assert_string_equal(frame->function, "assert_map_names");
    assert_true(place.function_address == address && place.function_size > 0);
    assert_null(frame->file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_language_is_demangled),
        cmocka_unit_test(other_names_stay_as_they_are),
        cmocka_unit_test(a_long_name_is_demangled),
        cmocka_unit_test(a_name_that_doubles_at_each_step_stays_mangled),
        cmocka_unit_test(perf_maps_are_read_as_runtimes_write_them),
        cmocka_unit_test(a_perf_map_names_only_what_it_covers),
        cmocka_unit_test(runtimes_names_give_their_files),
        cmocka_unit_test(a_place_may_be_named_without_reading_dwarf),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
