#include "model/access.h"

void
access_narrow (Access *access, gid_t gid, mode_t mode)
{
  /* Seen from another group, the tree's group is just "others", and its others may be members. */
  bool group = (mode & 0050) == 0050, others = (mode & 0005) == 0005;
  if (gid != access->gid)
    group = others = group && others;
  access->mode &= 0500 | (group ? 0050 : 0) | (others ? 0005 : 0);
}
