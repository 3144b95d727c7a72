#include "scan/listing.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/directory.h"
#include "base/fd.h"
#include "model/table-name.h"

#include <dirent.h>
#include <fcntl.h>

/* A listing can miss an entry that is renamed while it is taken. */
#define MAX_PASSES 2

guint64
file_fingerprint (const struct stat *status)
{
  /* Copies keep their mtimes, so it is the inode and ctime that tell. */
  return digest_numbers (0, status->st_ino, status->st_size, status->st_blocks,
                         timespec_ns (status->st_ctim));
}

bool
fingerprint_is_reliable (gint64 changed_ns, gint64 since_ns)
{
  gint64 grain = changed_ns % SECOND_NS == 0 ? 2 * SECOND_NS : 10 * MILLISECOND_NS;
  bool from_another_clock = changed_ns > since_ns + 60 * SECOND_NS;
  return changed_ns <= since_ns - grain || from_another_clock;
}

typedef struct
{
  GString *entries;
  int fd;
  bool is_root;
  void (*pulse) (void);
} Lister;

static bool
is_directory (const Lister *lister, const char *name, guint8 type, int flags)
{
  struct stat status;
  if (type != DT_UNKNOWN && (type != DT_LNK || flags == AT_SYMLINK_NOFOLLOW))
    return type == DT_DIR;
  return fstatat (lister->fd, name, &status, flags) == 0 && S_ISDIR (status.st_mode);
}

static void
add_entry (const char *name, guint8 type, gpointer user_data)
{
  Lister *lister = user_data;
  gsize length = strlen (name);
  guint8 kind = PART_COPY;
  lister->pulse ();
  if (lister->is_root && name_is_ours (name))
    return;

  /* A link that leads nowhere is a table whose disk is away. Following it here could hang. */
  if (lister->is_root && table_name_is_typed (name, NULL)
      && (type == DT_LNK || is_directory (lister, name, type, 0)))
    kind = LISTED_TABLE;
  else if (!lister->is_root && (kind = part_of_entry (name, false, &length)) == PART_TIER_FILE)
    kind = part_of_entry (name, is_directory (lister, name, type, AT_SYMLINK_NOFOLLOW), &length);

  g_string_append_c (lister->entries, kind);
  g_string_append_c (g_string_append_len (lister->entries, name, length), '\0');
}

static bool
list_entries (PlaceListing *listing, Lister *lister)
{
  for (int pass = 0; pass < MAX_PASSES; pass++)
    {
      struct stat after;
      if (lseek (lister->fd, 0, SEEK_SET) < 0 || !directory_foreach (lister->fd, add_entry, lister)
          || fstat (lister->fd, &after) < 0)
        return false;
      if (file_fingerprint (&after) == file_fingerprint (&listing->status))
        break;
    }
  return true;
}

void
listing_take (PlaceListing *listing, const char *root, const char *table, guint64 known_stamp,
              void (*pulse) (void))
{
  g_autofree char *path = g_build_filename (root, table, NULL);
  *listing = (PlaceListing){ .taken_ns = clock_file_ns () };

  auto_fd int fd = fd_open_foreign (AT_FDCWD, path, O_DIRECTORY);
  if (fd < 0 || fstat (fd, &listing->status) < 0)
    {
      listing->error = errno;
      if (stat (path, &listing->status) < 0)
        listing->status.st_mode = 0;
      return;
    }

  if (fingerprint_is_reliable (timespec_ns (listing->status.st_ctim), listing->taken_ns))
    listing->stamp = digest_numbers (file_fingerprint (&listing->status), listing->status.st_dev);
  if (listing->stamp != 0 && listing->stamp == known_stamp)
    return;

  Lister lister = { g_string_new (NULL), fd, table == NULL, pulse };
  if (list_entries (listing, &lister))
    listing->entries = lister.entries;
  else
    {
      listing->error = errno;
      g_string_free (lister.entries, TRUE);
    }
}
