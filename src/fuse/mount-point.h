/* Where to mount, and whether that is safe. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct
{
  char *data_dir; /* a real path, as are the others */
  char *path;     /* what is mounted on */
  char *parent;   /* the directory that holds @path */
  char *tree_dir; /* `tables`; the same as @path if in place */
  bool in_place;
} MountPoint;

/* Fills in @point, which is never freed. Fails if a mount at @path, which may be NULL, would hide
 * Pinot's files or be among them. */
bool mount_point_init (MountPoint *point, const char *data_dir, const char *path, GError **error);

/* Unmounts a dead segstatfs. Fails on a live one, a symbolic link, or files that are not ours. It
 * may start a thread. */
bool mount_point_clear (const MountPoint *point, GError **error);

/* Does the same just before mounting, and makes `tables` if that is absent.
 * Returns: a descriptor of the parent directory, or -1. */
int mount_point_prepare (const MountPoint *point, GError **error);
