#include "mount.h"

#include "base/error.h"
#include "base/fd.h"
#include "filesystem.h"
#include "mount-table.h"
#include "passthrough.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>

/* Each request has a thread of its own, so a slow render or a hung disk holds up only the callers
 * that need it. This is the most that libfuse takes. */
#define MAX_THREADS 100000
#define MAX_IDLE_THREADS 8

#define HIGH_DESCRIPTOR 1000

#define STOP_TIMEOUT (G_TIME_SPAN_SECOND / 4)

#define WITHOUT_FUSE "; `segstat export --watch` writes the same files without FUSE"

struct Mount
{
  Filesystem filesystem;
  char *path;
  dev_t device;
  int first_to_close;
  pthread_t loop;
  bool looping;
  GMutex lock;
  Service *service; /* under the lock; NULL once we unmount */
  int loop_result;  /* under the lock */
};

bool
mount_check_support (GError **error)
{
  auto_fd int device = open ("/dev/fuse", O_RDWR | O_CLOEXEC);
  if (device < 0)
    return fail (error, SEGSTAT_ERROR_FAILED, "FUSE is unavailable: /dev/fuse: %s" WITHOUT_FUSE,
                 g_strerror (errno));
  g_autofree char *helper = g_find_program_in_path ("fusermount3");
  return helper != NULL
         || fail (error, SEGSTAT_ERROR_FAILED,
                  "FUSE is unavailable: fusermount3, from the package fuse3, is not on the "
                  "PATH" WITHOUT_FUSE);
}

void
mount_reserve_descriptor (void)
{
  auto_fd int unused G_GNUC_UNUSED = fcntl (STDERR_FILENO, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
}

static struct fuse_session *
new_session (Filesystem *filesystem, const MountPoint *point, const Options *options)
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
attach (Mount *mount, const MountPoint *point, GError **error)
{
  if (mount->filesystem.session == NULL
      || fuse_session_mount (mount->filesystem.session, point->path) != 0)
    return fail (error, SEGSTAT_ERROR_FAILED, "cannot mount on %s" WITHOUT_FUSE, point->path);

  /* auto_unmount's helper wakes when its socket closes, and gives up unless the connection has
   * ended by then. The kernel releases a dead process's files from the highest descriptor down. */
  mount->first_to_close =
      fcntl (fuse_session_fd (mount->filesystem.session), F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);

  /* fusermount3 takes a path, and would follow a symlink that was put there since we looked. */
  bool astray = !mount_table_has_segstatfs (point->path);
  mount->path = astray ? mount_table_find (point->data_dir) : g_strdup (point->path);
  if (mount->path != NULL)
    mount->device = mount_table_device (mount->path);
  return !astray
         || fail (error, SEGSTAT_ERROR_FAILED, "mount point %s changed while it was being mounted",
                  point->path);
}

static void *
serve (void *data)
{
  Mount *mount = data;
  struct fuse_loop_config *config = fuse_loop_cfg_create ();
  fuse_loop_cfg_set_max_threads (config, MAX_THREADS);
  fuse_loop_cfg_set_idle_threads (config, MAX_IDLE_THREADS);
  int result = fuse_session_loop_mt (mount->filesystem.session, config);
  fuse_loop_cfg_destroy (config);

  g_mutex_lock (&mount->lock);
  mount->loop_result = result;
  if (mount->service != NULL)
    kill (getpid (), SIGTERM);
  g_mutex_unlock (&mount->lock);
  return NULL;
}

Mount *
mount_new (const MountPoint *point, const Options *options, Edition *edition, Service *service,
           GError **error)
{
  g_autoptr (Mount) mount = g_new0 (Mount, 1);
  g_mutex_init (&mount->lock);
  mount->service = service;
  mount->first_to_close = -1;
  Filesystem *filesystem = &mount->filesystem;
  filesystem->nodes = node_table_new (edition, point->in_place, &options->overrides);
  filesystem->read_only = options->read_only || !point->in_place;
  filesystem->directories = g_hash_table_new (NULL, NULL);
  if (options->data
      && (filesystem->data =
              data_view_new (point->data_dir, options->allow_other > 0 ? point->path : NULL,
                             options->settings, error))
             == NULL)
    return NULL;

  filesystem->session = new_session (filesystem, point, options);
  if (!mount_point_prepare (point, error) || !attach (mount, point, error))
    return NULL;
  if (options->data)
    passthrough_install (filesystem->session);
  else
    spinning_reader_install (filesystem->session);

  errno = pthread_create (&mount->loop, NULL, serve, mount);
  mount->looping = errno == 0 || fail_errno (error, "cannot start a thread");
  return mount->looping ? g_steal_pointer (&mount) : NULL;
}

void
mount_publish (Mount *mount, Edition *edition)
{
  node_table_publish (mount->filesystem.nodes, mount->filesystem.session, edition);
}

bool
mount_check_served (Mount *mount, GError **error)
{
  g_mutex_lock (&mount->lock);
  int result = mount->loop_result;
  g_mutex_unlock (&mount->lock);
  /* libfuse gives a negated errno, but a plain -1 if it could not start a thread. */
  return result >= 0
         || fail (error, SEGSTAT_ERROR_FAILED, "cannot serve the mount: %s",
                  g_strerror (result == -1 ? EAGAIN : -result));
}

/* After `umount --lazy`, the mount at our path may be another daemon's. */
static void
detach (const Mount *mount)
{
  g_autoptr (GError) error = NULL;
  if (mount->path != NULL && mount_table_has_segstatfs (mount->path)
      && mount_table_device (mount->path) == mount->device
      && !mount_table_detach (mount->path, &error))
    g_warning ("%s", error->message);
}

static bool
join_loop (const Mount *mount)
{
  gint64 deadline = g_get_real_time () + STOP_TIMEOUT;
  struct timespec until = { deadline / G_USEC_PER_SEC, deadline % G_USEC_PER_SEC * 1000 };
  return pthread_timedjoin_np (mount->loop, NULL, &until) == 0;
}

void
mount_free (Mount *mount)
{
  g_mutex_lock (&mount->lock);
  mount->service = NULL;
  g_mutex_unlock (&mount->lock);

  detach (mount);
  if (mount->looping && !join_loop (mount))
    return;

  fd_clear (&mount->first_to_close);
  /* The connection has ended, so libfuse only closes the device. */
  if (mount->looping)
    fuse_session_unmount (mount->filesystem.session);
  g_clear_pointer (&mount->filesystem.session, fuse_session_destroy);
  filesystem_clear (&mount->filesystem);
  g_mutex_clear (&mount->lock);
  g_free (mount->path);
  g_free (mount);
}
