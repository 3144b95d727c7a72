#include "handles.h"

struct Handles
{
  GMutex lock;
  GHashTable *open; /* each handle's GDestroyNotify */
};

Handles *
handles_new (void)
{
  Handles *handles = g_new0 (Handles, 1);
  g_mutex_init (&handles->lock);
  handles->open = g_hash_table_new (NULL, NULL);
  return handles;
}

static void
call_release (gpointer handle, gpointer release, gpointer user_data G_GNUC_UNUSED)
{
  ((GDestroyNotify)release) (handle);
}

void
handles_free (Handles *handles)
{
  g_hash_table_foreach (handles->open, call_release, NULL);
  g_hash_table_unref (handles->open);
  g_mutex_clear (&handles->lock);
  g_free (handles);
}

bool
handles_reply_open (Handles *handles, fuse_req_t request, struct fuse_file_info *file,
                    gpointer handle, GDestroyNotify release)
{
  g_mutex_lock (&handles->lock);
  g_hash_table_insert (handles->open, handle, (gpointer)release);
  g_mutex_unlock (&handles->lock);

  file->fh = (uintptr_t)handle;
  if (fuse_reply_open (request, file) == 0)
    return true;
  handles_release (handles, file);
  return false;
}

void
handles_release (Handles *handles, const struct fuse_file_info *file)
{
  gpointer release;
  g_mutex_lock (&handles->lock);
  g_hash_table_steal_extended (handles->open, handle_of (file), NULL, &release);
  g_mutex_unlock (&handles->lock);

  /* Outside the lock, since a close can hang. */
  call_release (handle_of (file), release, NULL);
}
