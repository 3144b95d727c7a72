/* A directory's names in the order of their hashes, which serve as offsets. An offset then stays
 * with its entry, and a listing that is resumed after a change neither skips nor repeats one. */
#pragma once

#include <fuse_lowlevel.h>
#include <glib.h>
#include <stdbool.h>

/* One thread at a time may use a listing, as the kernel ensures for an open directory. */
typedef struct Listing Listing;

Listing *listing_new (void);
void listing_add (Listing *listing, const char *name, bool is_directory);
void listing_free (Listing *listing);

/* Fills in @out as a lookup would. It may leave the node id 0 and set only the inode number and
 * type. Returns false to leave the name out. */
typedef bool (*DescribeFunc) (fuse_req_t request, fuse_ino_t directory, const char *name,
                              bool is_directory, struct fuse_entry_param *out);

/* Takes back a lookup that the kernel never heard of. */
typedef void (*UndoFunc) (gpointer filesystem, fuse_ino_t id, guint64 lookups);

typedef struct
{
  fuse_ino_t id;
  ino_t inode;
  ino_t parent_inode;
  DescribeFunc describe;
  UndoFunc undo;
} ListedDirectory;

/* Answers a READDIRPLUS request. */
void listing_reply (Listing *listing, const ListedDirectory *directory, fuse_req_t request,
                    size_t size, off_t offset);
