#include "scan/walk.h"

#include "base/clock.h"
#include "base/directory.h"
#include "base/fd.h"
#include "base/text.h"
#include "format/metadata-file.h"
#include "model/table-name.h"
#include "scan/listing.h"

#include <dirent.h>
#include <fcntl.h>

/* No system call gives this. */
#define TOO_DEEP (-1)

/* Pinot reads a segment's files down to this depth, so links there are an operator's doing. */
#define SEGMENT_FILE_DEPTH 2

typedef struct
{
  Walk *walk;
  ServerDirs *excluding; /* NULL if the top holds nothing to leave out */
  bool in_table;
  gsize top_length; /* of the top's path in Walk.path */
  int fd;
  Entry *entry;
} Level;

Walk *
walk_new (void (*pulse) (void))
{
  Walk *walk = g_new0 (Walk, 1);
  walk->text = g_string_new (NULL);
  walk->path = g_string_new (NULL);
  walk->pulse = pulse;
  return walk;
}

void
walk_reset (Walk *walk)
{
  for (guint i = 0; i < walk->n_tops; i++)
    fd_clear (&walk->tops[i].fd);
  walk->n_tops = walk->n_entries = 0;
  walk->unlisted = false;
  g_string_truncate (walk->text, 0);
}

void
walk_free (Walk *walk)
{
  walk_reset (walk);
  g_free (walk->entries);
  g_string_free (walk->text, TRUE);
  g_string_free (walk->path, TRUE);
  g_free (walk);
}

bool
errno_is_absence (int error)
{
  return error == ENOENT || error == ENOTDIR;
}

bool
errno_is_transient (int error)
{
  return error == EMFILE || error == ENFILE || error == ENOMEM || error == EINTR || error == EAGAIN;
}

const char *
walk_describe_error (int error)
{
  if (error == TOO_DEEP)
    return "it has directories nested more than " G_STRINGIFY (WALK_MAX_DEPTH) " deep";
  return g_strerror (error);
}

static Entry
entry_at_depth (guint depth)
{
  return (Entry){ .depth = depth,
                  .role = ROLE_OTHER,
                  .changed_ns = G_MININT64,
                  .modified_ns = G_MININT64,
                  .directory_modified_ns = G_MININT64 };
}

static void
entry_describe (Entry *entry, const struct stat *status)
{
  entry->directory = S_ISDIR (status->st_mode);
  entry->regular = S_ISREG (status->st_mode);
  entry->stamp = file_fingerprint (status);
  entry->changed_ns = MAX (entry->changed_ns, timespec_ns (status->st_ctim));
  if (entry->directory)
    entry->directory_modified_ns =
        MAX (entry->directory_modified_ns, timespec_ns (status->st_mtim));
  else if (entry->regular)
    {
      entry->usage = (Usage){ status->st_size, (Sum)status->st_blocks * 512 };
      entry->modified_ns = timespec_ns (status->st_mtim);
    }
}

static void
entry_fail (Entry *entry, int error)
{
  if (entry->error == 0 || errno_is_transient (error))
    entry->error = error;
}

static void
entry_absorb (Entry *parent, const Entry *child)
{
  usage_add (&parent->usage, &child->usage);
  parent->changed_ns = MAX (parent->changed_ns, child->changed_ns);
  parent->modified_ns = MAX (parent->modified_ns, child->modified_ns);
  parent->directory_modified_ns = MAX (parent->directory_modified_ns, child->directory_modified_ns);
  if (child->error != 0)
    entry_fail (parent, child->error);
}

/* Takes the next position, before any descendant does. Walk.path is the entry's. */
static guint
reserve (Walk *walk, Entry *entry, gsize top_length, gsize name_length)
{
  if (walk->n_entries == walk->capacity)
    walk->entries = g_renew (Entry, walk->entries, walk->capacity = 2 * walk->capacity + 16);
  gsize start = MIN (top_length + 1, walk->path->len);
  entry->path = walk->text->len;
  text_append (walk->text, walk->path->str + start, walk->path->len - start + 1);
  entry->name = walk->text->len - 1 - name_length;
  return walk->n_entries++;
}

static void visit (const char *name, guint8 type, gpointer user_data);

/* A directory is described after its entries are read, so that its ctime shows any change in
 * between. */
static void
descend (const Level *above, int fd, Entry *entry)
{
  struct stat status;
  Level level = { above->walk, above->excluding, above->in_table, above->top_length, fd, entry };
  if (!directory_foreach (fd, visit, &level) && errno != ENOENT)
    entry_fail (entry, errno);
  if (fstat (fd, &status) < 0)
    entry_fail (entry, errno);
  else
    entry_describe (entry, &status);
}

static void
enter (const Level *level, const char *name, Entry *entry)
{
  entry->directory = true;
  if (entry->depth >= WALK_MAX_DEPTH)
    {
      entry_fail (entry, TOO_DEEP);
      return;
    }
  auto_fd int fd =
      fd_open_foreign (level->fd, name, O_DIRECTORY | (entry->followed ? 0 : O_NOFOLLOW));
  if (fd >= 0)
    descend (level, fd, entry);
  else if (errno != ENOENT)
    entry_fail (entry, errno);
}

static bool
may_be_followed (const char *name, const Entry *entry, bool to_directory)
{
  if (to_directory)
    return g_str_equal (name, V3_DIRECTORY)
           || (entry->role == ROLE_INDEX && entry->kind->directory);
  return entry->role < ROLE_SCRATCH;
}

/* FALSE with errno set if @name cannot be described. */
static bool
look_at (const Level *level, const char *name, Entry *entry, struct stat *status)
{
  if (fstatat (level->fd, name, status, AT_SYMLINK_NOFOLLOW) < 0)
    return false;
  if (!S_ISLNK (status->st_mode) || entry->depth > SEGMENT_FILE_DEPTH || !level->in_table
      || (!may_be_followed (name, entry, false) && !may_be_followed (name, entry, true)))
    return true;

  struct stat target;
  if (fstatat (level->fd, name, &target, 0) < 0)
    return errno == ENOENT;
  if ((entry->followed = may_be_followed (name, entry, S_ISDIR (target.st_mode))))
    *status = target;
  return true;
}

static void
visit (const char *name, guint8 type, gpointer user_data)
{
  const Level *level = user_data;
  Walk *walk = level->walk;
  gsize parent_length = walk->path->len, name_length = strlen (name);
  g_string_append_c (walk->path, '/');
  text_append (walk->path, name, name_length);
  walk->pulse ();

  Entry entry = entry_at_depth (level->entry->depth + 1);
  if (entry.depth <= SEGMENT_FILE_DEPTH)
    entry.role = file_role (name, &entry.kind);
  struct stat status = { .st_mode = S_IFDIR };
  bool exists =
      level->excluding == NULL || !server_dirs_excludes (level->excluding, walk->path->str);
  if (exists && type != DT_DIR && !look_at (level, name, &entry, &status))
    {
      exists = errno != ENOENT;
      entry_fail (&entry, errno);
    }

  if (exists)
    {
      bool listed = entry.depth <= WALK_LISTED_DEPTH && walk->n_entries < WALK_MAX_LISTED;
      guint position = listed ? reserve (walk, &entry, level->top_length, name_length) : 0;
      if (entry.error == 0 && S_ISDIR (status.st_mode))
        enter (level, name, &entry);
      else if (entry.error == 0)
        entry_describe (&entry, &status);
      entry.end = walk->n_entries;
      if (listed)
        walk->entries[position] = entry;
      walk->unlisted |= !listed;
      entry_absorb (level->entry, &entry);
    }
  g_string_truncate (walk->path, parent_length);
}

/* Whether the link at Walk.path stands for something of Pinot's, and not for just anything. */
static bool
top_may_be_followed (Walk *walk, Part part)
{
  if (part == PART_TIER_FILE)
    return true;
  g_autofree char *v3 = g_build_filename (walk->path->str, V3_DIRECTORY, METADATA_FILE, NULL);
  g_autofree char *v1 = g_build_filename (walk->path->str, METADATA_FILE, NULL);
  return g_file_test (v3, G_FILE_TEST_EXISTS) || g_file_test (v1, G_FILE_TEST_EXISTS);
}

/* Describes Walk.path, and opens it if it is a directory. FALSE if it does not exist. */
static bool
open_top (Walk *walk, const char *table, Top *top, Entry *entry, struct stat *status)
{
  const char *path = walk->path->str;
  if (top->part != PART_TIER_FILE)
    {
      top->fd = fd_open_foreign (AT_FDCWD, path, O_DIRECTORY | O_NOFOLLOW);
      if (top->fd < 0 && errno == ENOENT)
        return false;
      if (top->fd >= 0 && fstat (top->fd, status) == 0)
        return true;
      fd_clear (&top->fd);
    }

  if (lstat (path, status) < 0)
    {
      /* In a directory that cannot be searched, only the plain copy is taken to be there. */
      *status = (struct stat){ .st_mode = S_IFDIR };
      entry->error = errno;
      return top->part == PART_COPY && !errno_is_absence (errno) && errno != ENAMETOOLONG;
    }
  if (S_ISLNK (status->st_mode) && table != NULL && top_may_be_followed (walk, top->part))
    {
      entry->followed = stat (path, status) == 0;
      entry->error = entry->followed || errno == ENOENT ? 0 : errno;
    }
  if (S_ISDIR (status->st_mode) && top->part != PART_TIER_FILE
      && (top->fd =
              fd_open_foreign (AT_FDCWD, path, O_DIRECTORY | (entry->followed ? 0 : O_NOFOLLOW)))
             < 0)
    entry->error = errno;
  return entry->error != ENOENT;
}

/* Whether the listing of its directory would give Walk.path to this name and part. */
static bool
top_is_ours (const Walk *walk, const char *table, const Top *top, const Entry *entry,
             const struct stat *status)
{
  const char *name = strrchr (walk->path->str, '/') + 1;
  gsize length;
  if (table == NULL)
    return !table_name_is_typed (name, NULL)
           || !(S_ISDIR (status->st_mode) || S_ISLNK (status->st_mode));
  return part_of_entry (name, S_ISDIR (status->st_mode) && !entry->followed, &length) == top->part;
}

static int
find_same_top (const Walk *walk, const Top *top)
{
  for (guint i = 0; i < walk->n_tops && top->inode != 0; i++)
    if (walk->tops[i].device == top->device && walk->tops[i].inode == top->inode
        && walk->tops[i].part == top->part)
      return i;
  return -1;
}

Top *
walk_add (Walk *walk, ServerDirs *dirs, const Places *places, guint place, const char *table,
          const char *name, Part part)
{
  const char *path = part_path (walk->path, places->roots[place], table, name, part);
  ServerDirs *excluding =
      table == NULL || g_atomic_int_get (&dirs->excludes_in_tables) ? dirs : NULL;
  if ((table == NULL && name_is_ours (name))
      || (excluding != NULL && server_dirs_excludes (dirs, path)))
    return NULL;

  Top *top = &walk->tops[walk->n_tops];
  *top = (Top){ .place = place, .part = part, .fd = -1 };
  Entry entry = entry_at_depth (0);
  struct stat status;
  if (!open_top (walk, table, top, &entry, &status)
      || !top_is_ours (walk, table, top, &entry, &status))
    {
      fd_clear (&top->fd);
      return NULL;
    }

  top->device = status.st_dev;
  top->inode = status.st_ino;
  top->same_as = find_same_top (walk, top);
  top->entry = reserve (walk, &entry, walk->path->len, 0);
  entry_describe (&entry, &status);
  if (top->fd >= 0 && top->same_as < 0)
    descend (&(Level){ walk, excluding, table != NULL, walk->path->len, -1, NULL }, top->fd,
             &entry);
  entry.end = walk->n_entries;
  walk->entries[top->entry] = entry;
  walk->n_tops++;
  return top;
}

const Entry *
walk_find_child (const Walk *walk, const Entry *parent, const char *name)
{
  WALK_FOREACH_CHILD (child, walk, parent)
    if (g_str_equal (walk_name (walk, child), name))
      return child;
  return NULL;
}

bool
walk_is_segment (const Walk *walk, const Top *top)
{
  const Entry *entry = walk_top_entry (walk, top);
  const Entry *v3 = walk_find_child (walk, entry, V3_DIRECTORY);
  return (v3 != NULL && walk_find_child (walk, v3, METADATA_FILE) != NULL)
         || walk_find_child (walk, entry, METADATA_FILE) != NULL;
}
