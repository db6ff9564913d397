/* Function names, which come from the profiled program and are taken apart to be shortened. */
#include "symbols/lookup/demangle.h"
#include "view/names/libc_names.h"
#include "view/names/names.h"
#include "view/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *name = g_strndup((const char *)bytes, size);
    bool goes_to_libiberty = g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R") ||
                             g_str_has_prefix(name, "_D");
    if (!goes_to_libiberty)
        g_free(demangle_symbol(name));
    is_whole_name_of(name, name + strlen(name) / 2);
    g_free(name_without_clone(name));
    g_free(name_in_libc(name));
    g_autofree char *brief = name_shorten(name);
    g_autofree char *safe = text_safe(brief, true);
    g_assert_true(g_utf8_validate(safe, -1, NULL));
    for (const char *at = safe; *at; at = g_utf8_next_char(at))
        g_assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));
    return 0;
}
