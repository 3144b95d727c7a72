/* Prints a struct's fields as text, so that a failed comparison shows which one differs. */
#pragma once

#include "base/text.h"

static inline void
append_number_line (GString *out, const char *name, const char *detail, const gint64 *numbers,
                    gsize n)
{
  g_string_append_printf (out, "%s %s", name ?: "-", detail ?: "-");
  for (gsize i = 0; i < n; i++)
    text_append_integer (g_string_append_c (out, ' '), numbers[i]);
  g_string_append_c (out, '\n');
}

#define APPEND_LINE(out, name, detail, ...)                                                        \
  append_number_line (out, name, detail, (gint64[]){ __VA_ARGS__ },                                \
                      G_N_ELEMENTS (((gint64[]){ __VA_ARGS__ })))
