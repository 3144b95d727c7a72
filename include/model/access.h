/* Who may read the tree. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct
{
  uid_t uid;
  gid_t gid;
  mode_t mode; /* of its directories: 0500, plus 0050 and 0005 if those users may read the data */
} Access;

/* Removes access for all users who may not read a directory with this group and mode. */
void access_narrow (Access *access, gid_t gid, mode_t mode);

/* Removes access for all users who cannot pass through every directory above @source. It skips the
 * directories that are also above @copy, because they protect the copy too. Both paths are absolute
 * and have no symbolic links. @copy does not have to exist yet. */
void access_narrow_by_parents (Access *access, const char *source, const char *copy);

static inline mode_t
access_file_mode (const Access *access)
{
  return access->mode & 0444;
}

static inline bool
access_equal (const Access *a, const Access *b)
{
  return a->uid == b->uid && a->gid == b->gid && a->mode == b->mode;
}
