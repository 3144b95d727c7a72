/* A loop whose steps run on several threads. Loops may be nested. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef bool (*StepFunc) (guint step, gpointer user_data, GError **error);

/* Calls @func for 0 to @n - 1, on at most @threads threads, of which the caller's is one. With 0
 * for @threads, the number suits short steps that keep a core busy.
 *
 * No new step starts after a failure. The first error is returned, but a cancellation gives way to
 * any other error, which is probably its cause. */
bool parallel_for (guint n, guint threads, StepFunc func, gpointer user_data, GError **error);
