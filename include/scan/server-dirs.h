/* One server's directories, and how a segment's name spreads over them. */
#pragma once

#include "base/intern.h"

#include <stdbool.h>

/* A root is the data directory or a tier's directory, named by its interned path. A place is one
 * table's directory in a root. The first place of a table is always in the data directory. */
#define MAX_PLACES 16

typedef struct
{
  guint n;
  const char *roots[MAX_PLACES];
} Places;

/* The position of @root, or -1 if it is not there. */
int places_find (const Places *places, const char *root);

/* The position of @root, which is added if new; -1 if there is no room. */
int places_add (Places *places, const char *root);

/* The entries of a place that belong to one name. The ledger stores these numbers. */
typedef enum
{
  PART_COPY,      /* NAME */
  PART_BACKUP,    /* NAME.segment.bak */
  PART_DISCARDED, /* NAME.segment.tmp */
  PART_TIER_FILE, /* NAME.tier */
  N_PARTS
} Part;

/* Which parts exist, in all places. */
typedef guint64 Presence;

static inline Presence
presence_bit (guint place, Part part)
{
  return (Presence)1 << (place * N_PARTS + part);
}

static inline Presence
presence_in_place (guint place)
{
  return (presence_bit (0, N_PARTS) - 1) << place * N_PARTS;
}

/* Which part the entry @entry of a table directory is, and the length of the name before that. */
Part part_of_entry (const char *entry, bool is_directory, gsize *out_name_length);

/* Replaces @out by ROOT/TABLE/NAME.SUFFIX. @table is NULL for an entry of the root itself. */
const char *part_path (GString *out, const char *root, const char *table, const char *name,
                       Part part);

/* Whether @name, in a root, is our tree or our ledger. */
bool name_is_ours (const char *name);

/* Any thread may use a site. */
typedef struct
{
  const char *data_dir; /* interned, as are the next two */
  const char *server;
  const char *default_tier;
  GPtrArray *path_maps;
  guint64 paths_digest; /* differs if the same files would be found under other paths */

  GMutex lock;
  GHashTable *excluded;
  gint excludes_in_tables; /* atomic: whether any of those is inside a table directory */
  GHashTable *tiers;
  GHashTable *mount_points;
} ServerDirs;

ServerDirs *server_dirs_new (const char *data_dir, const char *server, const char *default_tier,
                             GPtrArray *path_maps);
void server_dirs_free (ServerDirs *dirs);

/* The root for a tier directory as Pinot spells it. */
const char *server_dirs_root (const ServerDirs *dirs, const char *spelled);

/* Keeps walks from counting a directory that is ours, or is a root and counts by itself. */
void server_dirs_exclude (ServerDirs *dirs, const char *path);
void server_dirs_exclude_resolved (ServerDirs *dirs, const char *path);
bool server_dirs_excludes (ServerDirs *dirs, const char *path);

typedef struct
{
  const char *name;    /* interned */
  const char *spelled; /* interned: its directory as Pinot spells it; NULL for the default tier */
} Tier;

/* What the latest .tier file for @root said, for segments whose own is being rewritten. */
void server_dirs_note_tier (ServerDirs *dirs, const char *root, Tier tier);
Tier server_dirs_guess_tier (ServerDirs *dirs, const char *root);

/* The interned mount point of the filesystem @device, which holds @path. */
const char *server_dirs_mount_point (ServerDirs *dirs, dev_t device, const char *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ServerDirs, server_dirs_free)
