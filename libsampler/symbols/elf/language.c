#include "symbols/elf/language.h"

enum language language_of(const struct elf_file *program, bool search_names)
{
    static const struct {
        enum language language;
        const char *comment, *symbol;
    } signs[] = {
        {LANGUAGE_RUST, "rustc version", "rust_begin_unwind"},
        {LANGUAGE_ZIG, "zig 0.", "__zig_probe_stack"},
        {LANGUAGE_D, "ldc version", "_d_dso_registry"},
        {LANGUAGE_ADA, NULL, "__gnat_"},
        {LANGUAGE_OCAML, NULL, "caml_call_gc"},
        {LANGUAGE_HASKELL, "GHC ", "stg_upd_frame_info"},
    };
    if (elf_file_section(program, ".go.buildinfo"))
        return LANGUAGE_GO;
    const char *names = elf_file_section(program, ".strtab") ? ".strtab" : ".dynstr";
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if ((signs[i].comment && elf_file_section_holds(program, ".comment", signs[i].comment)) ||
            (search_names && elf_file_section_holds(program, names, signs[i].symbol)))
            return signs[i].language;
    return LANGUAGE_OTHER;
}
