/* The mounts of this namespace. Any thread may call these, and none waits for a FUSE daemon.
 *
 * A mount that another one covers keeps its old path in the kernel's table. So these identify a
 * mount by its device number, and never by that path. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#define MOUNT_SUBTYPE "segstatfs"

/* The device number of the filesystem that @path leads to, or 0. */
dev_t mount_table_device (const char *path);

/* The same, but 0 unless that filesystem is a segstatfs. */
dev_t mount_table_segstatfs (const char *path);

/* Returns: (transfer full) (nullable): where the newest segstatfs of @data_dir is mounted. */
char *mount_table_find (const char *data_dir);

/* Unmounts at once, even if files are open. @path may lead through /proc/self/fd to a mount that is
 * covered, but only root can unmount such a one. */
bool mount_table_detach (const char *path, GError **error);
