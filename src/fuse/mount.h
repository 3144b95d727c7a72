/* Keeps the tree mounted. If a disk is mounted over the data directory, or if that directory is
 * replaced, a mount in place moves to the new directory. One thread calls these. */
#pragma once

#include "mount-point.h"
#include "options.h"

typedef struct Mount Mount;

/* Mounts @generation. @point and @options must never be freed, because a thread that waits for a
 * hung disk may outlive the Mount. The process gets SIGTERM if there is no more to serve. */
Mount *mount_new (const MountPoint *point, const Options *options, Generation *generation,
                  GError **error);

void mount_publish (Mount *mount, Generation *generation);

/* Unmounts, even if files are open, and frees what no thread still uses. Fails if it was a failure
 * of the mount that stopped the process. */
bool mount_finish (Mount *mount, GError **error);
