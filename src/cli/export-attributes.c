#include "export-attributes.h"

#include <time.h>
#include <unistd.h>

static bool
has_access (const struct stat *status, const Access *access, mode_t mode)
{
  return status->st_uid == access->uid && status->st_gid == access->gid
         && (status->st_mode & 0777) == mode;
}

/* While the owner changes, only the owner may read. */
static bool
give_access (int fd, const Access *access, mode_t mode)
{
  struct stat status;
  if (fstat (fd, &status) != 0)
    return false;
  if (has_access (&status, access, mode))
    return true;
  if (status.st_uid != access->uid || status.st_gid != access->gid)
    if (((status.st_mode & 0077) != 0 && fchmod (fd, 0700) != 0)
        || fchown (fd, access->uid, access->gid) != 0)
      return false;
  return fchmod (fd, mode) == 0;
}

/* Unlike a mount's, an export's directories must let their owner write. */
bool
export_give_directory_access (int fd, const Access *access)
{
  return give_access (fd, access, access->mode | 0700);
}

bool
export_give_file_access (int fd, const Access *access)
{
  return give_access (fd, access, access_file_mode (access));
}

bool
export_file_has_access (const struct stat *status, const Access *access)
{
  return has_access (status, access, access_file_mode (access));
}

bool
export_apply_top_access (int fd, Access *access)
{
  if (export_give_directory_access (fd, access))
    return true;
  access->uid = geteuid ();
  if (export_give_directory_access (fd, access))
    return true;

  struct stat status;
  if (fstat (fd, &status) != 0)
    return false;
  Access wanted = *access;
  *access = (Access){ status.st_uid, status.st_gid, 0555 };
  access_narrow (access, wanted.gid, wanted.mode);
  return export_give_directory_access (fd, access);
}

bool
export_set_mtime (int fd, gint64 mtime)
{
  const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { .tv_sec = mtime } };
  return futimens (fd, times) == 0;
}

/* rsync and its kin take a file with the same length and second for unchanged. A file that is dated
 * ahead of the clock is not waited for. */
gint64
export_mtime_after (gint64 previous, gint64 wanted)
{
  while (time (NULL) == previous)
    g_usleep (G_USEC_PER_SEC / 50);
  return MIN (MAX (wanted, previous < G_MAXINT64 ? previous + 1 : previous), time (NULL));
}
