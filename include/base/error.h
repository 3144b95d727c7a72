/* The project's error domain. The errors of system calls are in G_FILE_ERROR instead. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define EXIT_USAGE 2

/* G_DEFINE_QUARK is not used, because its cache has no lock, which C11 calls a data race. */
#define SEGSTAT_ERROR (g_quark_from_static_string ("segstat_error"))

typedef enum
{
  SEGSTAT_ERROR_MALFORMED,   /* the data does not follow its format */
  SEGSTAT_ERROR_UNSUPPORTED, /* the data is valid, but this release cannot give an exact answer */
  SEGSTAT_ERROR_LIMIT,       /* a limit that the manual states was exceeded */
  SEGSTAT_ERROR_CANCELLED,
  SEGSTAT_ERROR_USAGE, /* the command line is wrong; the exit status is EXIT_USAGE */
  SEGSTAT_ERROR_FAILED,
} SegstatError;

/* Sets @error and returns false, so that a caller can `return fail (...)`. */
bool fail (GError **error, SegstatError code, const char *format, ...) G_GNUC_PRINTF (3, 4);

/* Sets @error to the message followed by strerror(errno), and returns false. It preserves errno. */
bool fail_errno (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);
