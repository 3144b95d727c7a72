/* segstat check: a Nagios plugin. A request to a stopped FUSE daemon may never return, and its
 * caller cannot be killed. So a child process reads the tree, and holds none of our caller's
 * pipes. */
#include "base/error.h"
#include "base/fd.h"
#include "command.h"
#include "health.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#define DEFAULT_TIMEOUT 5
#define LONGEST_TIMEOUT 86400
#define REPLY_FD 3

/* The reply is the verdict as one byte, then the line. */
G_GNUC_NORETURN static void
check_and_reply (const char *dir, double max_age, int reply_fd)
{
  dup2 (reply_fd, REPLY_FD);
  closefrom (REPLY_FD + 1);
  int nowhere = open ("/dev/null", O_RDWR);
  for (int fd = 0; fd < REPLY_FD; fd++)
    dup2 (nowhere, fd);

  g_autoptr (GString) line = g_string_new (NULL);
  Verdict verdict = health_judge (dir, max_age, line);
  _exit (dprintf (REPLY_FD, "%d%s\n", verdict, line->str) > 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* Returns whether the child closed the pipe in time. */
static bool
read_reply (int fd, double timeout, GString *reply)
{
  gint64 deadline = g_get_monotonic_time () + (gint64)(timeout * G_USEC_PER_SEC);
  for (gint64 left; (left = deadline - g_get_monotonic_time ()) > 0;)
    {
      if (poll (&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, (int)(left / 1000) + 1) <= 0)
        continue;
      char buffer[1024];
      gssize length = read (fd, buffer, sizeof buffer);
      if (length <= 0)
        return true;
      g_string_append_len (reply, buffer, length);
    }
  return false;
}

static bool
ask_child (const char *dir, double timeout, double max_age, Verdict *out_verdict, GString *line,
           GError **error)
{
  int ends[2];
  if (pipe (ends) != 0)
    return fail_errno (error, "cannot make a pipe");
  auto_fd int reader = ends[0];
  auto_fd int writer = ends[1];
  pid_t child = fork ();
  if (child < 0)
    return fail_errno (error, "cannot start a process");
  if (child == 0)
    check_and_reply (dir, max_age, writer);
  fd_clear (&writer);

  g_autoptr (GString) reply = g_string_new (NULL);
  if (!read_reply (reader, timeout, reply))
    {
      kill (child, SIGKILL);
      health_append_text (line, dir);
      g_string_append_printf (line, ": no answer within %g s; is the daemon stopped?", timeout);
      *out_verdict = VERDICT_CRITICAL;
      return true;
    }

  waitpid (child, NULL, 0);
  if (!g_str_has_suffix (reply->str, "\n"))
    return fail (error, SEGSTAT_ERROR_FAILED, "the process that read %s died", dir);
  *out_verdict = (Verdict)g_ascii_digit_value (reply->str[0]);
  g_string_append_len (line, reply->str + 1, (gssize)reply->len - 2);
  return true;
}

static bool
check (Invocation *call, Verdict *out_verdict, GString *line, GError **error)
{
  double timeout = DEFAULT_TIMEOUT;
  double max_age = MAX_AGE_NOT_GIVEN;
  const GOptionEntry entries[] = {
    { "timeout", 't', 0, G_OPTION_ARG_DOUBLE, &timeout,
      "Critical without an answer in this time (default " G_STRINGIFY (DEFAULT_TIMEOUT) ")",
      "SECONDS" },
    { "max-age", 0, 0, G_OPTION_ARG_DOUBLE, &max_age,
      "Critical if the heartbeat is older (default " G_STRINGIFY (DEFAULT_MAX_AGE) ")", "SECONDS" },
    G_OPTION_ENTRY_NULL,
  };
  if (!command_parse (call, entries,
                      "DIR is a `tables` directory, mounted or exported, or the one above it.\n"
                      "The exit status is 0 for OK, 1 for WARNING, 2 for CRITICAL and 3 for "
                      "UNKNOWN.",
                      error))
    return false;
  if (!(timeout > 0 && timeout <= LONGEST_TIMEOUT))
    return fail (error, SEGSTAT_ERROR_USAGE, "--timeout must be above 0 and at most %d seconds",
                 LONGEST_TIMEOUT);
  if (!(max_age > 0) && max_age != MAX_AGE_NOT_GIVEN)
    return fail (error, SEGSTAT_ERROR_USAGE, "--max-age must be above 0 seconds");
  if (call->arguments[0][0] == '\0')
    return fail (error, SEGSTAT_ERROR_USAGE, "DIR is empty");
  return ask_child (call->arguments[0], timeout, max_age, out_verdict, line, error);
}

bool
command_check (Invocation *call, GError **error)
{
  static const char *const names[] = { "OK", "WARNING", "CRITICAL", "UNKNOWN" };
  Verdict verdict = VERDICT_UNKNOWN;
  g_autoptr (GString) line = g_string_new (NULL);
  bool succeeded = check (call, &verdict, line, error);

  /* Nagios shows only standard output, so an error goes there too. */
  if (!succeeded)
    health_append_text (line, (*error)->message);
  printf ("SEGSTAT %s - %s\n", names[verdict], line->str);
  call->exit_status = (int)verdict;
  return succeeded;
}
