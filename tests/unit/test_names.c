/* Short names, and whose frame each is. */
#include "tests/unit/support/report_fixture.h"
#include "view/distinct_names.h"
#include "view/names/libc_names.h"
#include "view/names/names.h"
#include "view/ownership.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void check_pairs(char *(*convert)(const char *), const char *const (*pairs)[2])
{
    for (; (*pairs)[0]; pairs++) {
        g_autofree char *result = convert((*pairs)[0]);
        assert_string_equal(result, (*pairs)[1]);
    }
}

static void cpp_names_lose_their_types(G_GNUC_UNUSED void **state)
{
    static const char *const pairs[][2] = {
        {"void std::sort<It<int*>, Less>(It<int*>, It<int*>, Less)", "std::sort"},
        {"app::Map<int, std::pair<int, int> >::find(int const&) const", "app::Map::find"},
        {"unsigned long const* (anonymous namespace)::next<3>(char)", "next"},
        {"app::name[abi:cxx11](int) &&", "app::name"},
        {"std::__cxx11::list<int>::~list()", "std::list::~list"},
        {"rank(std::vector<int>&)::{lambda(int, int)#2}::operator()(int, int) const",
         "rank::{lambda}"},
        {"auto rank(int)::{lambda(auto:1 const&)#1}::operator()<Rec>(Rec const&) const",
         "rank::{lambda}"},
        {"rank(int)::{lambda}::operator()", "rank::{lambda}"},
        {"Pool::run() const::$_3::operator()() const", "Pool::run::{lambda}"},
        {"Less::operator()(int, int) const", "Less::operator()"},
        {"bool operator< <int>(Box<int>, Box<int>)", "operator<"},
        {"std::ostream& std::operator<< <Traits>(std::ostream&, char const*)", "std::operator<<"},
        {"Ptr<int>::operator->() const", "Ptr::operator->"},
        {"Row::operator[](unsigned long)", "Row::operator[]"},
        {"Flag::operator unsigned int() const", "Flag::operator unsigned int"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"operator delete(void*, unsigned long)", "operator delete"},
        {"decltype ((g)({parm#1})) call<F>(F)", "call"},
        {"std::enable_if<(N>(0)), int>::type fold<3>()", "fold"},
        {"void apply<&(operator<(A, A))>(A)", "apply"},
        {"non-virtual thunk to Shape::area() const", "Shape::area"},
        {"TLS init function for counter", "TLS init function for counter"},
        {"cooperator(int)", "cooperator"},
        {"solve(int) [clone .isra.0] [clone .cold]", "solve"},
        {"solve(int) [clone ._omp_fn.0]", "solve::{omp}"},
        {0}};
    check_pairs(name_shorten, pairs);
}

static void other_languages_read_as_their_programmers_write_them(G_GNUC_UNUSED void **state)
{
    static const char *const pairs[][2] = {
        {"<alloc::string::String as core::clone::Clone>::clone::h0123456789abcdef",
         "String::clone"},
        {"<&mut app::Reader<T> as std::io::Read>::read", "Reader::read"},
        {"<alloc::vec::Vec<u8>>::push", "alloc::vec::Vec::push"},
        {"core::ptr::drop_in_place::<alloc::vec::Vec<u8>>", "core::ptr::drop_in_place"},
        {"core::iter::range::<impl Iterator for core::ops::Range<A>>::next", "Range::next"},
        {"core::slice::<impl [T]>::sort", "slice::sort"},
        {"app::main::{{closure}}", "app::main::{closure}"},
        {"app[3fa2]::main::{closure#1}", "app::main::{closure}"},
        {"app::{impl#2}::run<fn(u8) -> u8>", "app::run"},
        {"__plate_MOD_relax", "plate::relax"},
        {"__plate_MOD_relax._omp_fn.0", "plate::relax::{omp}"},
        {".omp_outlined._debug__.2", "{omp}"},
        {"github.com/me/app/store.(*Cache[go.shape.int]).Get", "store.(*Cache[go.shape.int]).Get"},
        {"void Shop$$Lambda$1/0x00007ffa6c000a08.run()", "Shop$$Lambda$1.run"},
        {"main.Map[...]", "main.Map"},
        {"main.partition", "main.partition"},
        {"hash.constprop.0.isra.0", "hash"},
        {"parse.part.3.cold", "parse"},
        {"step.llvm.8812736", "step"},
        {"puts@plt", "puts@plt"},
        {0}};
    check_pairs(name_shorten, pairs);
}

static void libc_goes_by_its_public_names(G_GNUC_UNUSED void **state)
{
    static const char *const pairs[][2] = {{"__GI___libc_free", "free"},
                                           {"__memcmp_avx2_movbe", "memcmp"},
                                           {"__memmove_evex_unaligned_erms", "memcpy"},
                                           {"__ieee754_pow_fma", "pow"},
                                           {"___pthread_mutex_lock", "pthread_mutex_lock"},
                                           {"__GI__IO_fwrite", "fwrite"},
                                           {"_IO_new_fclose", "fclose"},
                                           {"__snprintf_chk", "snprintf"},
                                           {"__fma", "fma"},
                                           {"_int_malloc", "_int_malloc"},
                                           {"__libc_start_main_impl", "__libc_start_main"},
                                           {0}};
    check_pairs(name_in_libc, pairs);
}

static void names_keep_only_what_tells_them_apart(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][4] = {
        {"float dot<float>(V<float>)", "double dot<double>(V<double>)", "dot<float>",
         "dot<double>"},
        {"scale(Image&, int)", "scale(Image&, double)", "scale(..., int)", "scale(..., double)"},
        {"Tree<app::A, Alloc>::add(int)", "Tree<app::B, Alloc>::add(int)", "Tree<A, ...>::add",
         "Tree<B, ...>::add"},
        {"void f<std::vector<int, A<int> > >()", "void f<std::vector<char, A<char> > >()",
         "f<vector<int, A>>", "f<vector<char, A>>"},
        {"f()::{lambda()#1}::operator()() const", "f()::{lambda()#2}::operator()() const",
         "f::{lambda}#1", "f::{lambda}#2"},
        {"f()", "f(int)", "f()", "f(int)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) names = names_told_apart(cases[i], 2);
        assert_string_equal(names[0], cases[i][2]);
        assert_string_equal(names[1], cases[i][3]);
    }
}

static void any_jumble_of_a_name_shortens_to_something(G_GNUC_UNUSED void **state)
{
    static const char *const pieces[] = {
        "<",        ">",    "(",      ")",     "[",       "]",   "{",      "}",
        "::",       " ",    ".",      ",",     "f",       "1",   "/",      "\xff",
        "operator", " as ", "<impl ", " for ", "{lambda", "$_1", "._omp_", " [clone ",
        ".cold",    "__",   "_MOD_",  "->",    "&"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) jumble = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 1, 9); left > 0; left--)
            g_string_append(jumble, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *exact = g_strdup(jumble->str); /* so that ASan sees a read past its end */
        g_autofree char *in_libc = name_in_libc(exact);
        g_auto(GStrv) names = names_told_apart((const char *[]){exact, exact}, 2);
        assert_true(*names[0] && *in_libc);
        assert_string_equal(names[0], names[1]);
    }
}

static void frames_are_placed_by_the_first_rule_that_matches(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *words, *module, *file, *function;
        struct {
            bool user;
            enum ownership_rule rule;
        } expected;
    } cases[] = {
        {"", "/usr/bin/app", "src/a.c", "f", {true, OWNED_BY_SOURCE}},
        {"", "/usr/bin/app", NULL, "_start", {false, OWNED_BY_RUNTIME}},
        {"", "/home/me/libc.so.6", "malloc/malloc.c", "malloc", {false, OWNED_BY_RUNTIME}},
        {"", "/home/me/libgomp-a34b3233.so.1", NULL, "f", {false, OWNED_BY_RUNTIME}},
        {"", "/home/me/libmine.so", NULL, NULL, {true, OWNED_BY_MODULE}},
        {"", "/usr/lib/libz.so.1", "inflate.c", "f", {false, OWNED_BY_SYSTEM_FOLDER}},
        {"", "/e/site-packages/np/core.so", NULL, "f", {false, OWNED_BY_SYSTEM_FOLDER}},
        {"", "/app", "/opt/gcc/include/c++/12/vector", "f", {false, OWNED_BY_LIBRARY_SOURCE}},
        {"", "/app", "/h/.cargo/registry/src/a.rs", "f", {false, OWNED_BY_LIBRARY_SOURCE}},
        {"", "/app", "third_party/z/a.c", "f", {false, OWNED_BY_LIBRARY_SOURCE}},
        {"", "/app", "/src/my_vendor/a.c", "f", {true, OWNED_BY_SOURCE}},
        {"", "/app", "/opt/go/src/sort/sort.go", "sort.Sort", {false, OWNED_BY_LIBRARY_SOURCE}},
        {"", "/app", "/h/go/src/app/main.go", "main.sort", {true, OWNED_BY_SOURCE}},
        {"", "/app", NULL, "void std::sort<app::Rec>(app::Rec*)", {false, OWNED_BY_NAMESPACE}},
        {"", "/app", NULL, "std::string app::tally<std::string>()", {true, OWNED_BY_NAMESPACE}},
        {"",
         "/app",
         NULL,
         "<alloc::string::String as core::clone::Clone>::clone",
         {false, OWNED_BY_NAMESPACE}},
        {"", "/app", NULL, "<app::Rec as core::cmp::Ord>::cmp", {true, OWNED_BY_NAMESPACE}},
        {"", "/app", NULL, "__plate_MOD_relax", {true, OWNED_BY_NAMESPACE}},
        {"", "/app", NULL, "sort.part.0", {true, OWNED_BY_NAMESPACE}},
        {"--mine-path libz*", "/usr/lib/libz.so.1", "inflate.c", "f", {true, OWNED_BY_OPTION}},
        {"--mine-path vendor/", "/app", "/src/vendor/z/a.c", "f", {true, OWNED_BY_OPTION}},
        {"--library-path ./gen/*.c", "/app", "/src/gen/a.c", "f", {false, OWNED_BY_OPTION}},
        {"--library-path gen", "/app", "/src/regen/a.c", "f", {true, OWNED_BY_SOURCE}},
        {"--library-path /src --mine-path a.c", "/app", "/src/a.c", "f", {true, OWNED_BY_OPTION}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(view_options) options = options_from(cases[i].words);
        struct profile_module module = {.path = cases[i].module,
                                        .is_executable = g_str_has_suffix(cases[i].module, "app")};
        struct profile_frame frame = {.file = cases[i].file, .function = cases[i].function};
        struct ownership ownership =
            ownership_of_frame(options, ownership_of_module(options, &module), &frame);
        struct ownership expected = {.user = cases[i].expected.user,
                                     .rule = cases[i].expected.rule};
        assert_string_equal(ownership_describe(ownership), ownership_describe(expected));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpp_names_lose_their_types),
        cmocka_unit_test(other_languages_read_as_their_programmers_write_them),
        cmocka_unit_test(libc_goes_by_its_public_names),
        cmocka_unit_test(names_keep_only_what_tells_them_apart),
        cmocka_unit_test(any_jumble_of_a_name_shortens_to_something),
        cmocka_unit_test(frames_are_placed_by_the_first_rule_that_matches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
