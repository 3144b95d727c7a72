#include "listing.h"

#include <xxhash.h>

/* The offsets that follow "." and "..". */
enum
{
  AFTER_DOT = 1,
  AFTER_DOT_DOT,
};

typedef struct
{
  off_t next_offset;
  const char *name;
  bool is_directory;
} Entry;

struct Listing
{
  GStringChunk *names;
  GArray *entries;
  bool sorted;
  ino_t inode, parent_inode;
};

Listing *
listing_new (ino_t inode, ino_t parent_inode)
{
  Listing *listing = g_new0 (Listing, 1);
  listing->inode = inode;
  listing->parent_inode = parent_inode;
  listing->names = g_string_chunk_new (512);
  listing->entries = g_array_new (false, false, sizeof (Entry));
  const Entry dots[] = { { AFTER_DOT, ".", true }, { AFTER_DOT_DOT, "..", true } };
  g_array_append_vals (listing->entries, dots, G_N_ELEMENTS (dots));
  return listing;
}

void
listing_add (Listing *listing, const char *name, bool is_directory)
{
  Entry entry = {
    .next_offset = AFTER_DOT_DOT + 1 + (XXH3_64bits (name, strlen (name)) >> 2),
    .name = g_string_chunk_insert (listing->names, name),
    .is_directory = is_directory,
  };
  g_array_append_val (listing->entries, entry);
  listing->sorted = false;
}

void
listing_free (Listing *listing)
{
  g_string_chunk_free (listing->names);
  g_array_unref (listing->entries);
  g_free (listing);
}

static int
compare_entries (gconstpointer a, gconstpointer b)
{
  off_t left = ((const Entry *)a)->next_offset;
  off_t right = ((const Entry *)b)->next_offset;
  return (left > right) - (left < right);
}

static guint
first_after (Listing *listing, off_t offset)
{
  if (!listing->sorted)
    g_array_sort (listing->entries, compare_entries);
  listing->sorted = true;

  guint low = 0;
  for (guint high = listing->entries->len; low < high;)
    {
      guint middle = low + (high - low) / 2;
      if (g_array_index (listing->entries, Entry, middle).next_offset <= offset)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

void
listing_reply (Listing *listing, fuse_ino_t directory, DescribeFunc describe, ForgetFunc forget,
               fuse_req_t request, size_t size, off_t offset)
{
  g_autofree char *buffer = g_malloc (size);
  g_autoptr (GArray) looked_up = g_array_new (false, false, sizeof (fuse_ino_t));
  gpointer filesystem = fuse_req_userdata (request);
  size_t used = 0;

  for (guint i = first_after (listing, offset); i < listing->entries->len; i++)
    {
      const Entry *entry = &g_array_index (listing->entries, Entry, i);
      if (fuse_add_direntry_plus (request, NULL, 0, entry->name, NULL, 0) > size - used)
        break;

      struct fuse_entry_param found = { .attr.st_mode = S_IFDIR };
      if (entry->next_offset <= AFTER_DOT_DOT)
        found.attr.st_ino =
            entry->next_offset == AFTER_DOT ? listing->inode : listing->parent_inode;
      else if (!describe (filesystem, directory, entry->name, entry->is_directory, &found))
        continue;

      if (found.ino != 0)
        g_array_append_val (looked_up, found.ino);
      used += fuse_add_direntry_plus (request, buffer + used, size - used, entry->name, &found,
                                      entry->next_offset);
    }

  if (fuse_reply_buf (request, buffer, used) != 0)
    for (guint i = 0; i < looked_up->len; i++)
      forget (filesystem, g_array_index (looked_up, fuse_ino_t, i), 1);
}
