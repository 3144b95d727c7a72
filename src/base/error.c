#include "base/error.h"

#include <errno.h>

bool
fail (GError **error, SegstatError code, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_propagate_error (error, g_error_new_valist (SEGSTAT_ERROR, code, format, arguments));
  va_end (arguments);
  return false;
}

bool
fail_errno (GError **error, const char *format, ...)
{
  int cause = errno;
  va_list arguments;
  va_start (arguments, format);
  char *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (cause), "%s: %s", message,
               g_strerror (cause));
  g_free (message);
  errno = cause;
  return false;
}
