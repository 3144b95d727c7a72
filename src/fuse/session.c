#include "session.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/timed-join.h"
#include "filesystem.h"
#include "mount-table.h"
#include "passthrough.h"

#include <fcntl.h>
#include <signal.h>

/* Each request gets its own thread, so a slow render or a hung disk delays only the callers that
 * need it. This is the highest limit that libfuse accepts. */
#define MAX_THREADS 100000
#define MAX_IDLE_THREADS 8

#define HIGH_DESCRIPTOR 1000

#define WITHOUT_FUSE "; `segstat export --watch` writes the same files without FUSE"

struct Session
{
  Filesystem filesystem;
  const MountPoint *point;
  int parent_fd;
  char *pinned_path;    /* through @parent_fd, so it still works after a cover or a rename */
  _Atomic dev_t device; /* 0 once we have unmounted it, because the kernel reuses the number */
  int first_to_close;
  pthread_t loop;
  bool looping;
  bool joined;
  _Atomic bool leaving; /* the end of the loop is expected */
  _Atomic int loop_result;
};

bool
session_check_support (GError **error)
{
  auto_fd int device = open ("/dev/fuse", O_RDWR | O_CLOEXEC);
  if (device < 0)
    return fail (error, SEGSTAT_ERROR_FAILED, "FUSE is unavailable: /dev/fuse: %s" WITHOUT_FUSE,
                 g_strerror (errno));

  /* This grows the descriptor table. Once there are threads, the kernel needs 10 ms for that. */
  auto_fd int unused G_GNUC_UNUSED = fcntl (device, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
  g_autofree char *helper = g_find_program_in_path ("fusermount3");
  return helper != NULL
         || fail (error, SEGSTAT_ERROR_FAILED,
                  "FUSE is unavailable: fusermount3, from the package fuse3, is not on the "
                  "PATH" WITHOUT_FUSE);
}

static struct fuse_session *
new_fuse_session (Filesystem *filesystem, const MountPoint *point, const Options *options)
{
  char *list = NULL;
  g_autofree char *source = g_strconcat ("fsname=", point->data_dir, NULL);
  fuse_opt_add_opt (&list, "default_permissions,auto_unmount,subtype=" MOUNT_SUBTYPE);
  fuse_opt_add_opt_escaped (&list, source);
  if (options->allow_other >= 0 ? options->allow_other : point->in_place && getuid () == 0)
    fuse_opt_add_opt (&list, "allow_other");
  if (filesystem->read_only)
    fuse_opt_add_opt (&list, "ro");
  if (options->noexec)
    fuse_opt_add_opt (&list, "noexec");
  if (options->debug)
    fuse_opt_add_opt (&list, "debug");

  char *words[] = { "segstatfs", "-o", list };
  struct fuse_args arguments = FUSE_ARGS_INIT (G_N_ELEMENTS (words), words);
  struct fuse_session *session = fuse_session_new (&arguments, &filesystem_operations,
                                                   sizeof (struct fuse_lowlevel_ops), filesystem);
  fuse_opt_free_args (&arguments);
  free (list);
  return session;
}

static bool
attach (Session *session, GError **error)
{
  const MountPoint *point = session->point;
  struct fuse_session *fuse = session->filesystem.session;
  if (fuse == NULL || fuse_session_mount (fuse, point->path) != 0)
    return fail (error, SEGSTAT_ERROR_FAILED, "cannot mount on %s" WITHOUT_FUSE, point->path);

  /* The auto_unmount helper wakes when its socket closes, and unmounts only if the connection has
   * ended by then. The kernel closes a dead process's files from the highest descriptor down. */
  session->first_to_close = fcntl (fuse_session_fd (fuse), F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);

  /* fusermount3 takes a path, and would follow a symbolic link that was put there just now. */
  session->device = mount_table_segstatfs (session->pinned_path);
  if (session->device != 0)
    return true;
  g_autofree char *elsewhere = mount_table_find (point->data_dir);
  if (elsewhere != NULL && mount_table_segstatfs (elsewhere) != 0)
    mount_table_detach (elsewhere, NULL);
  return fail (error, SEGSTAT_ERROR_FAILED, "mount point %s changed while it was being mounted",
               point->path);
}

static void *
serve (void *data)
{
  Session *session = data;
  struct fuse_loop_config *config = fuse_loop_cfg_create ();
  fuse_loop_cfg_set_max_threads (config, MAX_THREADS);
  fuse_loop_cfg_set_idle_threads (config, MAX_IDLE_THREADS);
  session->loop_result = fuse_session_loop_mt (session->filesystem.session, config);
  fuse_loop_cfg_destroy (config);
  if (!session->leaving)
    kill (getpid (), SIGTERM);
  return NULL;
}

static bool
start (Session *session, const Options *options, GError **error)
{
  const MountPoint *point = session->point;
  Filesystem *filesystem = &session->filesystem;
  const char *shared_at = options->allow_other > 0 ? point->path : NULL;
  if (options->data
      && (filesystem->data = data_view_new (point->data_dir, shared_at, options->settings, error))
             == NULL)
    return false;

  filesystem->session = new_fuse_session (filesystem, point, options);
  if (!attach (session, error))
    return false;
  (options->data ? passthrough_install : spinning_reader_install) (filesystem->session);
  errno = pthread_create (&session->loop, NULL, serve, session);
  session->looping = errno == 0 || fail_errno (error, "cannot start a thread");
  return session->looping;
}

Session *
session_new (const MountPoint *point, int parent_fd, const Options *options, Generation *generation,
             GError **error)
{
  Session *session = g_new (Session, 1);
  *session = (Session){
    .filesystem = { .nodes = node_table_new (generation, point->in_place, &options->overrides),
                    .read_only = options->read_only || !point->in_place,
                    .directories = g_hash_table_new (NULL, NULL) },
    .point = point,
    .parent_fd = parent_fd,
    .pinned_path = g_strdup_printf ("/proc/self/fd/%d%s", parent_fd, strrchr (point->path, '/')),
    .first_to_close = -1,
  };
  if (start (session, options, error))
    return session;
  session_unmount (session);
  session_try_free (session);
  return NULL;
}

void
session_publish (Session *session, Generation *generation)
{
  node_table_publish (session->filesystem.nodes, session->filesystem.session, generation);
}

static bool
is_mounted_at (const Session *session, const char *path)
{
  dev_t device = session->device;
  return device != 0 && mount_table_device (path) == device;
}

/* This does not touch the mount itself, because even a stat could make an unmount fail as busy. */
static bool
parent_changed (const Session *session)
{
  struct statx held, found;
  const int flags = AT_STATX_DONT_SYNC | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT;
  if (statx (AT_FDCWD, session->point->parent, flags, STATX_INO | STATX_MNT_ID, &found) != 0)
    return errno == ENOENT || errno == ENOTDIR;
  return statx (session->parent_fd, "", flags | AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &held) == 0
         && (held.stx_ino != found.stx_ino || held.stx_mnt_id != found.stx_mnt_id
             || held.stx_dev_major != found.stx_dev_major
             || held.stx_dev_minor != found.stx_dev_minor);
}

bool
session_leave_if_displaced (Session *session)
{
  /* A mount that we could not unmount may be uncovered again. */
  if (session->leaving && is_mounted_at (session, session->point->path))
    session->leaving = false;
  if (session->leaving)
    return true;

  /* If it is not at the pinned path either, it was unmounted, perhaps together with the disk. */
  if (!parent_changed (session) || is_mounted_at (session, session->point->path)
      || !is_mounted_at (session, session->pinned_path))
    return false;
  g_message ("%s was covered or moved; mounting it again", session->point->path);
  session_unmount (session);
  return true;
}

bool
session_check_served (const Session *session, GError **error)
{
  /* libfuse gives a negated errno, but a plain -1 if it could not start a thread. */
  int result = session->loop_result;
  return result >= 0
         || fail (error, SEGSTAT_ERROR_FAILED, "cannot serve the mount: %s",
                  g_strerror (result == -1 ? EAGAIN : -result));
}

void
session_unmount (Session *session)
{
  /* After `umount --lazy`, the mount at our path may be another daemon's. */
  g_autoptr (GError) error = NULL;
  session->leaving = true;
  if (is_mounted_at (session, session->pinned_path)
      && !mount_table_detach (session->pinned_path, &error))
    g_warning ("%s", error->message);
  else
    session->device = 0;
}

bool
session_join (Session *session, gint64 timeout)
{
  return session->joined =
             session->joined || !session->looping || timed_join (session->loop, timeout, NULL);
}

bool
session_try_free (Session *session)
{
  if (!session_join (session, 0))
    return false;

  fd_clear (&session->first_to_close);
  /* While it is connected, libfuse would unmount by path, where another mount may be by now. */
  if (session->looping && session->loop_result == 0)
    fuse_session_unmount (session->filesystem.session);
  g_clear_pointer (&session->filesystem.session, fuse_session_destroy);
  filesystem_clear (&session->filesystem);
  fd_clear (&session->parent_fd);
  g_free (session->pinned_path);
  g_free (session);
  return true;
}
