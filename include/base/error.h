/* The project's error domain. System calls fail in G_FILE_ERROR. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define EXIT_USAGE 2

/* G_DEFINE_QUARK is not used, because its cache has no lock, which C11 calls a data race. */
#define SEGSTAT_ERROR (g_quark_from_static_string ("segstat_error"))

typedef enum
{
  SEGSTAT_ERROR_MALFORMED,   /* the bytes contradict their format */
  SEGSTAT_ERROR_UNSUPPORTED, /* well formed, but beyond what this release can answer exactly */
  SEGSTAT_ERROR_LIMIT,       /* past a limit that the manual states */
  SEGSTAT_ERROR_CANCELLED,
  SEGSTAT_ERROR_USAGE, /* a wrong command line: EXIT_USAGE */
  SEGSTAT_ERROR_FAILED,
} SegstatError;

/* Sets @error and returns false, so that a caller can `return fail (...)`. */
bool fail (GError **error, SegstatError code, const char *format, ...) G_GNUC_PRINTF (3, 4);

/* Sets @error to "MESSAGE: what errno means", keeps errno, and returns false. */
bool fail_errno (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);
