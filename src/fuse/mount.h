/* A mounted tree, and the threads that serve it. One other thread calls these. */
#pragma once

#include "engine/service.h"
#include "mount-point.h"
#include "options.h"

typedef struct Mount Mount;

/* Says why this process cannot mount, where that can be told without trying. */
bool mount_check_support (GError **error);

/* Grows the descriptor table to what mount_new() needs. With threads, the kernel takes 10 ms. */
void mount_reserve_descriptor (void);

/* Mounts @edition. @service is stopped if someone else unmounts it, or if serving fails. */
Mount *mount_new (const MountPoint *point, const Options *options, Edition *edition,
                  Service *service, GError **error);

void mount_publish (Mount *mount, Edition *edition);

/* Fails if the service was stopped because requests could no longer be served. */
bool mount_check_served (Mount *mount, GError **error);

/* Unmounts, even if files are open. Threads that are still serving those, or that wait for a hung
 * disk, are left for the process's exit to end. */
void mount_free (Mount *mount);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Mount, mount_free)
