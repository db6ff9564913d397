/* Cells of text in aligned columns, made safe for a terminal. Nothing is cut or wrapped. */
#pragma once

#include "report/text.h"

#include <stdio.h>

/* `headings` is as in ">count|name": a column whose heading starts with > is aligned right. */
struct table *table_create(const struct text_style *style, const char *headings);
void table_destroy(struct table *table);
typedef struct table Table;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_destroy)

/* Fills the next cell; rows fill from the left. */
G_GNUC_PRINTF(2, 3) void table_add(struct table *table, const char *format, ...);

void table_print(const struct table *table, FILE *out);
