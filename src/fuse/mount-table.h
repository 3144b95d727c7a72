/* The mounts of this namespace. Any thread may call these, and none waits for a FUSE daemon. Paths
 * are real paths. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#define MOUNT_SUBTYPE "segstatfs"

/* Whether the topmost mount at @path is a segstatfs. */
bool mount_table_has_segstatfs (const char *path);

/* Returns: (transfer full) (nullable): where the newest segstatfs of @data_dir is mounted. */
char *mount_table_find (const char *data_dir);

/* The device number of the filesystem at @path, or 0. */
dev_t mount_table_device (const char *path);

/* Unmounts at once, even if files are open. */
bool mount_table_detach (const char *path, GError **error);
