/* Where to mount, and whether that is safe. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct
{
  char *data_dir; /* a real path, as are the others */
  char *path;     /* what is mounted on */
  char *tree_dir; /* `tables`: the same as @path if in place */
  bool in_place;
} MountPoint;

/* Fails if a mount at @path, which may be NULL, would hide Pinot's files or lie among them. */
MountPoint *mount_point_new (const char *data_dir, const char *path, GError **error);
void mount_point_free (MountPoint *point);

/* Detaches a dead segstatfs, and fails on a live one, a symlink, or files that are not ours. It may
 * start a thread. */
bool mount_point_clear (const MountPoint *point, GError **error);

/* The same, just before mounting; it also makes `tables` if that is absent. */
bool mount_point_prepare (const MountPoint *point, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MountPoint, mount_point_free)
