#include "link-guard.h"

#include "base/fd.h"

#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/openat2.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* The kernel follows at most this many links in one path. */
#define MAX_LINKS 40
#define MAX_GROUPS 256
#define NO_GROUP 65534

typedef struct
{
  int n;
  gid_t ids[MAX_GROUPS];
} Groups;

static _Thread_local Groups own_groups;

static bool
is_root (void)
{
  static _Thread_local uid_t effective = -1;
  if (G_UNLIKELY (effective == (uid_t)-1))
    effective = geteuid ();
  return effective == 0;
}

bool
user_needs_guard (uid_t uid)
{
  return uid != 0 && is_root ();
}

/* A user in a container has no entry in this host's user database, so the group of the user's file
 * is used too. Root's group is left out, because a file keeps it after `chown USER`. */
static const Groups *
find_groups (User user)
{
  static _Thread_local User last;
  static _Thread_local Groups groups;
  if (last.uid == user.uid && last.gid == user.gid)
    return &groups;

  char buffer[4096];
  struct passwd entry, *found = NULL;
  getpwuid_r (user.uid, &entry, buffer, sizeof buffer, &found);
  groups.n = MAX_GROUPS - 1;
  if (found == NULL || getgrouplist (entry.pw_name, entry.pw_gid, groups.ids, &groups.n) < 0)
    groups.n = 0;
  groups.ids[groups.n++] = user.gid != 0 ? user.gid : NO_GROUP;
  last = user;
  return &groups;
}

/* glibc's setgroups() would change every thread. */
static bool
set_thread_groups (const Groups *groups)
{
  return syscall (SYS_setgroups, groups->n, groups->ids) == 0;
}

bool
user_begin (User user)
{
  if (user.uid == 0)
    return true;
  const Groups *groups = find_groups (user);
  own_groups.n = MAX (getgroups (MAX_GROUPS, own_groups.ids), 0);
  if (set_thread_groups (groups))
    {
      setfsgid (groups->ids[0]);
      setfsuid (user.uid);
      /* These calls report no errors. A call with an invalid id only returns the current id. */
      if ((uid_t)setfsuid (-1) == user.uid)
        return true;
    }
  user_end (user);
  errno = EACCES;
  return false;
}

void
user_end (User user)
{
  if (user.uid == 0)
    return;
  int cause = errno;
  setfsuid (geteuid ());
  setfsgid (getegid ());
  set_thread_groups (&own_groups);
  errno = cause;
}

static int
open_as (User user, int directory_fd, const char *path, int flags)
{
  if (!user_begin (user))
    return -1;
  int fd = fd_open_foreign (directory_fd, path, flags);
  user_end (user);
  return fd;
}

/* Opens the path one name at a time. It follows root's own links, and opens the rest of the path as
 * the owner of the first other link. */
static int
open_by_steps (int directory_fd, const char *path, int flags, User *user, int links)
{
  gsize length = path[0] == '/' ? 1 : strcspn (path, "/");
  const char *rest = path + length + strspn (path + length, "/");
  g_autofree char *name = g_strndup (path, length);
  if (*rest == '\0' && flags & O_NOFOLLOW)
    return fd_open_foreign (directory_fd, name, flags);

  struct stat status;
  auto_fd int step = openat (directory_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  if (step < 0 || fstat (step, &status) < 0)
    return -1;
  if (!S_ISLNK (status.st_mode))
    return *rest == '\0' ? fd_open_foreign (directory_fd, name, flags | O_NOFOLLOW)
                         : open_by_steps (step, rest, flags, user, links);
  if (status.st_uid != 0)
    return open_as (*user = (User){ status.st_uid, status.st_gid }, directory_fd, path, flags);

  g_autofree char *target = g_malloc0 (PATH_MAX + 1);
  errno = ELOOP;
  if (links == MAX_LINKS || readlinkat (step, "", target, PATH_MAX) < 0)
    return -1;
  g_autofree char *expanded = g_build_filename (target, rest, NULL);
  errno = ENAMETOOLONG;
  return strlen (expanded) < PATH_MAX
             ? open_by_steps (directory_fd, expanded, flags, user, links + 1)
             : -1;
}

int
guarded_open (int directory_fd, const char *path, int flags, User *user)
{
  if (!is_root () || user->uid != 0)
    return open_as (*user, directory_fd, path, flags);

  /* Nearly every path has no link, and then takes one system call. */
  struct open_how how = {
    .flags = flags | O_CLOEXEC | (flags & O_PATH ? 0 : O_NONBLOCK | O_NOCTTY | O_NOATIME),
    .resolve = RESOLVE_NO_SYMLINKS,
  };
  int fd = syscall (SYS_openat2, directory_fd, path, &how, sizeof how);
  if (fd >= 0 || (errno != ELOOP && errno != ENOSYS && errno != EPERM))
    return fd;
  return open_by_steps (directory_fd, path, flags, user, 0);
}
