/* A request's file holds the fields of a ForgetRequest, as varint.h writes strings. */
#include "requests.h"

#include "base/clock.h"
#include "base/directory.h"
#include "base/fd.h"
#include "base/varint.h"

#include <fcntl.h>
#include <sys/stat.h>

#define PREFIX "forget-"
#define MAX_REQUEST_SIZE 65536
#define DAEMON_TIMEOUT_SECONDS 30

bool
requests_send (const char *directory, const ForgetRequest *request, GError **error)
{
  g_autoptr (GString) bytes = g_string_new (NULL);
  varint_append_string (bytes, request->table);
  varint_append_string (bytes, request->column);
  varint_append_string (bytes, request->id);

  g_autoptr (StateDir) dir = state_dir_new (directory);
  g_autofree char *name =
      g_strdup_printf (PREFIX "%" G_GINT64_FORMAT "-%d", g_get_real_time (), getpid ());
  auto_fd int fd = state_dir_open (dir, error) ? state_dir_create (dir, name, error) : -1;
  if (fd < 0)
    return false;
  /* The daemon accepts only a request that has the same owner as the ledger. Only that user and
   * root can create one. */
  struct stat ledger;
  if (fstatat (dir->fd, LEDGER_FILE, &ledger, AT_SYMLINK_NOFOLLOW) < 0
      || fchown (fd, ledger.st_uid, -1) < 0 || !fd_write_all (fd, bytes->str, bytes->len))
    {
      state_dir_fail (dir, name, error);
      unlinkat (dir->fd, name, 0);
      return false;
    }
  fd_clear (&fd);

  for (gint64 until_ns = clock_steady_ns () + DAEMON_TIMEOUT_SECONDS * SECOND_NS;
       clock_steady_ns () < until_ns; g_usleep (50 * G_TIME_SPAN_MILLISECOND))
    if (state_dir_file_size (dir, name) < 0 && errno == ENOENT)
      return true;
  return store_fail (
      error, STORE_ERROR_FAILED,
      "the daemon has not answered in %d seconds; the request stays in the ledger until it does",
      DAEMON_TIMEOUT_SECONDS);
}

static bool
read_request (int directory_fd, const char *name, ForgetRequest *out)
{
  struct stat ledger, status;
  auto_fd int fd = fd_open_foreign (directory_fd, name, O_NOFOLLOW);
  if (fstat (fd, &status) < 0 || !S_ISREG (status.st_mode)
      || fstatat (directory_fd, LEDGER_FILE, &ledger, AT_SYMLINK_NOFOLLOW) < 0
      || status.st_uid != ledger.st_uid)
    return false;

  g_autofree guint8 *bytes = g_malloc (MAX_REQUEST_SIZE);
  gssize length = read (fd, bytes, MAX_REQUEST_SIZE);
  VarintCursor cursor = { bytes, bytes + MAX (length, 0), false };
  const char *table = cursor_required_string (&cursor), *column = cursor_string (&cursor),
             *id = cursor_required_string (&cursor);
  if (!cursor.failed)
    *out = (ForgetRequest){ intern (table), intern (column), intern (id) };
  return !cursor.failed;
}

char *
requests_find (const StateDir *dir, ForgetRequest *out)
{
  const char *oldest = NULL;
  g_autoptr (GPtrArray) names = directory_list (dir->fd, ".");
  for (guint i = 0; names != NULL && i < names->len; i++)
    {
      const char *name = names->pdata[i];
      if (g_str_has_prefix (name, PREFIX) && (oldest == NULL || strcmp (name, oldest) < 0)
          && read_request (dir->fd, name, out))
        oldest = name;
    }
  return g_strdup (oldest);
}
