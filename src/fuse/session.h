/* One FUSE mount of the tree, and the threads that serve it. If someone else unmounts it, or if
 * serving fails, the process gets SIGTERM. */
#pragma once

#include "mount-point.h"
#include "options.h"

typedef struct Session Session;

/* Says why this process cannot mount, if that can be told without trying. Otherwise it prepares the
 * process for mounting. Call it before any thread starts. */
bool session_check_support (GError **error);

/* Mounts @generation. It takes over @parent_fd, which comes from mount_point_prepare(). */
Session *session_new (const MountPoint *point, int parent_fd, const Options *options,
                      Generation *generation, GError **error);

void session_publish (Session *session, Generation *generation);

/* Whether the mount point's path no longer leads to this mount, because a directory above it was
 * covered or renamed. The mount is then unmounted if possible, and its end no longer stops the
 * process. This may wait for a disk. */
bool session_leave_if_displaced (Session *session);

/* Fails if requests could no longer be served. */
bool session_check_served (const Session *session, GError **error);

/* Unmounts, even if files are open. Those are still served. */
void session_unmount (Session *session);

/* Returns whether its threads end within @timeout microseconds. They do not while a file is open or
 * a disk hangs. */
bool session_join (Session *session, gint64 timeout);

/* Frees the session if its threads have ended. */
bool session_try_free (Session *session);
