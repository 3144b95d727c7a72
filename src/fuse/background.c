#include "background.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"

#include <fcntl.h>
#include <fuse_log.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <syslog.h>

static int ready_fd = -1;
static _Atomic bool detached;

static void
on_glib_message (const char *domain G_GNUC_UNUSED, GLogLevelFlags level, const char *message,
                 gpointer user_data G_GNUC_UNUSED)
{
  if (level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO))
    return;
  g_autofree char *safe = text_for_terminal (message);
  if (detached)
    syslog (level & G_LOG_LEVEL_MESSAGE ? LOG_NOTICE : LOG_WARNING, "%s", safe);
  else
    fprintf (stderr, "segstatfs: %s\n", safe);
}

/* libfuse's levels are syslog's. */
G_GNUC_PRINTF (2, 0)
static void
on_fuse_message (enum fuse_log_level level, const char *format, va_list arguments)
{
  if (detached)
    vsyslog (level, format, arguments);
  else
    vfprintf (stderr, format, arguments);
}

void
background_route_messages (void)
{
  /* If a standard stream is closed, the ledger could get its descriptor, and then our messages. */
  for (int fd = 0; fd <= STDERR_FILENO; fd++)
    if (fcntl (fd, F_GETFD) < 0 && open ("/dev/null", O_RDWR) < 0)
      break;

  g_log_set_default_handler (on_glib_message, NULL);
  fuse_set_log_func (on_fuse_message);
}

G_NORETURN static void
wait_for_child (pid_t child, int pipe_fd)
{
  char ready;
  if (TEMP_FAILURE_RETRY (read (pipe_fd, &ready, 1)) == 1)
    _exit (EXIT_SUCCESS);

  int status = 0;
  waitpid (child, &status, 0);
  if (WIFEXITED (status) && WEXITSTATUS (status) != 0)
    _exit (WEXITSTATUS (status));
  g_message ("stopped before mounting%s%s", WIFSIGNALED (status) ? ": " : "",
             WIFSIGNALED (status) ? g_strsignal (WTERMSIG (status)) : "");
  _exit (EXIT_FAILURE);
}

bool
background_fork (GError **error)
{
  int ends[2];
  if (pipe2 (ends, O_CLOEXEC) != 0)
    return fail_errno (error, "cannot go into the background");
  auto_fd int read_end = ends[0];
  ready_fd = ends[1];

  pid_t child = fork ();
  if (child == 0)
    return true;
  fd_clear (&ready_fd);
  if (child < 0)
    return fail_errno (error, "cannot go into the background");
  wait_for_child (child, read_end);
}

void
background_detach (void)
{
  /* This must not happen sooner. Until now, Ctrl-C must reach us as well as the parent. */
  setsid ();
  openlog ("segstatfs", LOG_PID, LOG_DAEMON);
  detached = true;

  auto_fd int null = open ("/dev/null", O_RDWR | O_CLOEXEC);
  for (int fd = 0; fd <= STDERR_FILENO; fd++)
    dup2 (null, fd);
  if (chdir ("/") != 0 || write (ready_fd, "", 1) != 1)
    g_message ("cannot detach from the caller: %s", g_strerror (errno));
  fd_clear (&ready_fd);
}
