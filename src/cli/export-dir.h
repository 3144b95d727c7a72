/* The directory that `segstat export` writes in.
 *
 *   DIR/tables                 exactly the tree
 *   DIR/.segstat-export/       the lock, the proof that `tables` is ours, and files being written
 *
 * Temporary files are kept outside the tree, so that its readers never see one. */
#pragma once

#include "model/access.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>

/* For openat(). */
#define OWN_DIRECTORY (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

typedef struct
{
  char *tree_path;
  int tree_fd;
  int staging_fd;
  int lock_fd;
} ExportDir;

/* Fails if @path/tables is not ours to write. It changes nothing. */
bool export_dir_check (const char *path, GError **error);

/* Makes what is missing, and keeps other exporters out until it is freed. */
ExportDir *export_dir_claim (const char *path, GError **error);
void export_dir_free (ExportDir *dir);

/* False once someone has removed or moved what was claimed. */
bool export_dir_is_in_place (const ExportDir *dir);

/* Whether @name is a regular file of exactly @bytes. Fills in @out_status if it is there at all. */
bool export_dir_holds (int directory_fd, const char *name, GBytes *bytes, struct stat *out_status);

/* Any thread may call the rest. They set errno if they fail. */

/* Puts @bytes at @name in @directory_fd, by a rename. A NULL @access is for the marker. Anyone may
 * read that, and it must be on disk before the tree's files are. */
bool export_dir_put (const ExportDir *dir, int directory_fd, const char *name, GBytes *bytes,
                     const Access *access, gint64 mtime);

/* The owner, group and mode of a file or a directory. */
bool export_has_access (const struct stat *status, const Access *access);
bool export_give_access (int fd, const Access *access);

bool export_set_mtime (int fd, gint64 mtime);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ExportDir, export_dir_free)
