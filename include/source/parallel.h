/* A loop whose rounds run on whichever cores are free. Loops may nest: together they keep about one
 * thread to a core. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef bool (*RoundFunc) (guint round, gpointer user_data, GError **error);

/* Calls @func for 0 to @n - 1, on this thread and others. After a failure no new round starts. */
bool parallel_for (guint n, RoundFunc func, gpointer user_data, GError **error);
