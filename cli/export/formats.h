/* The writers of `sprof export`, one file each. They stream a view to `out`, and leave write errors
 * in its error flag. docs/exports.md says what each format holds. */
#pragma once

#include "view/view.h"

#include <stdio.h>

typedef void format_writer(const struct view *view, FILE *out);

format_writer export_json, export_folded, export_pprof, export_callgrind, export_svg;

/* These need a profile that was loaded with its timeline. */
format_writer export_firefox, export_speedscope, export_chrome;
