#include "model/access.h"

#include "base/path.h"

#include <sys/stat.h>

void
access_narrow (Access *access, gid_t gid, mode_t mode)
{
  /* If the groups differ, each user of the tree may or may not be in the directory's group. So
   * access remains only if the directory allows both its group and others. */
  bool group = (mode & 0050) == 0050, others = (mode & 0005) == 0005;
  if (gid != access->gid)
    group = others = group && others;
  access->mode &= 0500 | (group ? 0050 : 0) | (others ? 0005 : 0);
}

void
access_narrow_by_parents (Access *access, const char *source, const char *copy)
{
  g_autofree char *parent = g_path_get_dirname (source);
  if (path_is_within (copy, parent))
    return;

  /* Passing through a directory needs only the search permission, not the read permission. */
  struct stat status;
  if (stat (parent, &status) == 0)
    access_narrow (access, status.st_gid, status.st_mode | 0044);
  else
    access->mode &= 0500;
  access_narrow_by_parents (access, parent, copy);
}
