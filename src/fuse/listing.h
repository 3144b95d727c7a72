/* A directory's names, ordered by their hashes, which also serve as offsets. An entry thus keeps
 * its offset, and a listing that continues after a change neither skips nor repeats an entry. */
#pragma once

#include <fuse_lowlevel.h>
#include <glib.h>
#include <stdbool.h>

/* One thread at a time may use a listing. The kernel ensures that for an open directory. */
typedef struct Listing Listing;

/* The inode numbers are those of "." and "..". */
Listing *listing_new (ino_t inode, ino_t parent_inode);
void listing_add (Listing *listing, const char *name, bool is_directory);
void listing_free (Listing *listing);

/* Fills in @out as a lookup would. It may also leave the node id 0, and set only the inode number
 * and the type. Returns false to leave the name out. */
typedef bool (*DescribeFunc) (gpointer filesystem, fuse_ino_t directory, const char *name,
                              bool is_directory, struct fuse_entry_param *out);

/* Undoes a lookup whose reply did not reach the kernel. */
typedef void (*ForgetFunc) (gpointer filesystem, fuse_ino_t id, guint64 lookups);

/* Answers a READDIRPLUS request. */
void listing_reply (Listing *listing, fuse_ino_t directory, DescribeFunc describe,
                    ForgetFunc forget, fuse_req_t request, size_t size, off_t offset);
