/* Builds the contents of a ledger from the rows of its two files. Either file may be damaged, older
 * than the other, or even from another ledger. */
#pragma once

#include "contents.h"

/* A row as a file holds it. Nothing in it has been checked. */
typedef struct
{
  guint32 origin;
  gint64 version;
  gint64 gone_at;
  const char *table;
  const char *name;
  gint64 crc;
  const guint8 *record;
  gsize record_length;
} StoredRow;

typedef struct
{
  const ServerDirs *dirs;
  CompressionMode mode;
  Query query;

  Contents *contents; /* with the rows of the first origin that was found */
  RowSet *other_rows; /* those of any other origin */
  guint n_equal;      /* rows that were found a second time, with the same version */
  guint n_replaced;   /* rows that were found a second time, with a later version */
  const char *damage; /* interned: what was wrong with the files; or NULL */
} Loader;

Loader loader_new (const ServerDirs *dirs, CompressionMode mode, const Query *query);

/* Whether @stored is needed, and is newer than what the loader has. */
bool loader_wants_row (Loader *loader, const StoredRow *stored);

/* Returns false if the row is damaged, or @shape is NULL. @path_list may be NULL. */
bool loader_add_row (Loader *loader, const StoredRow *stored, Shape *shape, PathList *path_list);

void loader_note_damage (Loader *loader, const char *damage);

/* Frees the rest of what @loader holds. Returns: (transfer full) */
Contents *loader_finish (Loader *loader);
