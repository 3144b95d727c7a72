/* Who may read the tree. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct
{
  uid_t uid;
  gid_t gid;
  mode_t mode; /* of its directories: 0500, plus 0050 and 0005 where the data allows */
} Access;

/* Shuts out whoever may not read a directory of that group and mode. */
void access_narrow (Access *access, gid_t gid, mode_t mode);

/* Shuts out whoever cannot pass through a directory above @source. A directory that is also above
 * @copy is left out, because it protects the copy too. Both are real, absolute paths, and @copy
 * need not exist yet. */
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
