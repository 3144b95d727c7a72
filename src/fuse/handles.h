/* Owns the handles that the kernel holds, since an unmount drops the releases that are still
 * queued. Any thread may use it. */
#pragma once

#include <fuse_lowlevel.h>
#include <glib.h>
#include <stdbool.h>

typedef struct Handles Handles;

Handles *handles_new (void);

/* Releases those that remain. */
void handles_free (Handles *handles);

/* Takes over @handle, and answers an open with it. If the caller has gone, it is released at once
 * and the result is false. */
bool handles_reply_open (Handles *handles, fuse_req_t request, struct fuse_file_info *file,
                         gpointer handle, GDestroyNotify release);

void handles_release (Handles *handles, const struct fuse_file_info *file);

static inline gpointer
handle_of (const struct fuse_file_info *file)
{
  return (gpointer)(uintptr_t)file->fh;
}
