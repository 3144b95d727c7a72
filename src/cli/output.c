#include "output.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>

static bool
fail_to_write (GError **error)
{
  return fail_errno (error, "cannot write to standard output");
}

bool
output_write (const char *data, gsize length, GError **error)
{
  return length == 0 || fwrite (data, 1, length, stdout) == length || fail_to_write (error);
}

bool
output_close (GError **error)
{
  if (fflush (stdout) != 0 || ferror (stdout))
    return fail_to_write (error);
  /* Network filesystems report a full disk only now. If nothing was printed, it does not matter
   * that standard output was never open. */
  return fclose (stdout) == 0 || errno == EBADF || fail_to_write (error);
}

void
output_complain (const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree char *safe = text_for_terminal (message);
  fprintf (stderr, "segstat: %s\n", safe);
}

static void
on_message (const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
            const char *message, gpointer user_data G_GNUC_UNUSED)
{
  output_complain ("%s", message);
}

void
output_route_messages (void)
{
  g_log_set_handler (NULL, G_LOG_LEVEL_MESSAGE | G_LOG_LEVEL_WARNING, on_message, NULL);
}
