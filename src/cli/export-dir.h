/* The directory that `segstat export` writes in.
 *
 *   DIR/tables                 exactly the tree
 *   DIR/.segstat-export/       the lock, the proof that `tables` is ours, and files being written
 *
 * With temporary files kept outside the tree, no reader of the tree ever meets one. */
#pragma once

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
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

/* Sets a file's owner, mode and times before it gets its name. Sets errno if it fails. */
typedef bool (*FinishFunc) (int fd, gconstpointer user_data);

/* Puts @bytes at @name in @directory_fd, by rename. Fails with errno. Any thread may call it. */
bool export_dir_put (const ExportDir *dir, int directory_fd, const char *name, GBytes *bytes,
                     FinishFunc finish, gconstpointer user_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ExportDir, export_dir_free)
