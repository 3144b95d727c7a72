#include "scan/listing.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/directory.h"
#include "base/fd.h"
#include "model/table-name.h"
#include "walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>

/* A pass can miss an entry that is renamed meanwhile, so a change causes one more pass. */
#define MAX_PASSES 2

typedef struct
{
  Listing *listing;
  int fd;
  bool is_root;
} ListingReader;

/* Returns DT_DIR, DT_LNK or something else, even on a filesystem whose listings do not say. */
static guint8
find_type (const ListingReader *reader, const char *name, guint8 type)
{
  struct stat status;
  if (type == DT_UNKNOWN && fstatat (reader->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
    return IFTODT (status.st_mode);
  return type;
}

static void
add_entry (const char *name, guint8 type, gpointer user_data)
{
  const ListingReader *reader = user_data;
  char entry[1 + PATH_MAX];
  entry[0] = SUFFIX_NONE;
  gsize length = strlen (name);
  if (reader->is_root && name_is_ours (name))
    return;

  /* A link counts as a table without being followed, because its disk may be missing or hung. */
  if (reader->is_root && table_name_is_typed (name, NULL))
    {
      type = find_type (reader, name, type);
      entry[0] = type == DT_LNK || type == DT_DIR ? LISTED_TABLE : SUFFIX_NONE;
    }
  else if (!reader->is_root && (entry[0] = suffix_of_entry (name, false, &length)) == SUFFIX_TIER)
    entry[0] = suffix_of_entry (name, find_type (reader, name, type) == DT_DIR, &length);

  memcpy (entry + 1, name, MIN (length, PATH_MAX));
  g_ptr_array_add (
      reader->listing->entries,
      g_string_chunk_insert_len (reader->listing->names, entry, 1 + MIN (length, PATH_MAX)));
}

static int
compare_entries (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *)a + 1, *(char *const *)b + 1);
}

static bool
list_entries (ListingReader *reader)
{
  Listing *listing = reader->listing;
  listing->entries = g_ptr_array_new ();
  listing->names = g_string_chunk_new (4096);
  for (int pass = 0; pass < MAX_PASSES; pass++)
    {
      struct stat after;
      if (lseek (reader->fd, 0, SEEK_SET) < 0 || !directory_foreach (reader->fd, add_entry, reader)
          || fstat (reader->fd, &after) < 0)
        return false;
      if (file_fingerprint (&after) == file_fingerprint (&listing->status))
        break;
    }
  /* Sorted names are mostly in the order of their inodes and of the ledger's index, which is
   * faster. */
  g_ptr_array_sort (listing->entries, compare_entries);
  return true;
}

void
listing_take (Listing *listing, ServerDirs *dirs, const char *root, const char *table,
              guint64 known_fingerprint, Watcher *watcher)
{
  /* A root is counted by itself, even if it lies inside another one. */
  g_autofree char *real_root = table == NULL ? realpath (root, NULL) : NULL;
  if (real_root != NULL)
    server_dirs_exclude (dirs, real_root);

  g_autofree char *path = g_build_filename (root, table, NULL);
  auto_fd int fd = guarded_open (AT_FDCWD, path, O_DIRECTORY, &(User){ 0 });
  if (fd >= 0 && watcher != NULL)
    {
      /* The descriptor refers to the directory that was checked, even if a link has changed. */
      g_autofree char *opened = g_strdup_printf ("/proc/self/fd/%d", fd);
      watcher_add (watcher, opened, &(Watched){ root, table, NULL });
    }

  *listing = (Listing){ .taken_ns = clock_file_ns () };
  if (fd < 0 || fstat (fd, &listing->status) < 0)
    {
      listing->error = errno;
      if (table != NULL && errno_is_absence (errno) && path_is_dangling_link (path))
        listing->error = LISTING_DANGLING;
      if (stat (path, &listing->status) < 0)
        listing->status.st_mode = 0;
      return;
    }

  if (fingerprint_is_reliable (timespec_ns (listing->status.st_ctim), listing->taken_ns))
    listing->fingerprint =
        digest_numbers (file_fingerprint (&listing->status), listing->status.st_dev);
  if (listing->fingerprint != 0 && listing->fingerprint == known_fingerprint)
    return;
  server_dirs_check_mount_point (dirs, listing->status.st_dev);
  if (!list_entries (&(ListingReader){ listing, fd, table == NULL }))
    {
      listing->error = errno;
      listing_clear (listing);
    }
}

void
listing_clear (Listing *listing)
{
  g_clear_pointer (&listing->entries, g_ptr_array_unref);
  g_clear_pointer (&listing->names, g_string_chunk_free);
}
