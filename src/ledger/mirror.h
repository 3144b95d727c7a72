/* The mirror is a second copy of the database's segments and tier directories. It is only appended
 * to, so even a slow copy of it is consistent. Each entry has its own checksum and can be found
 * without the others, so only the damaged entries are lost. */
#pragma once

#include "loader.h"
#include "state-dir.h"

/* What is known of the file. Its owner frees @shapes. */
typedef struct
{
  GHashTable *shapes; /* where the file has each shape, by hash */
  gint64 size;        /* the offset after its last entry */
  guint n_rows;       /* including the rows that later ones have replaced */
  bool is_intact;     /* the file exists, and only its last entry may be incomplete */
} Mirror;

/* Makes @mirror describe an empty file. */
void mirror_reset (Mirror *mirror);

/* A missing file is not an error. Damage is not an error either, but is noted in @loader. */
bool mirror_read (Mirror *mirror, const StateDir *dir, Loader *loader, GError **error);

/* Appends to @fd, which must be the file that @mirror describes. Sets errno on failure. */
bool mirror_append (Mirror *mirror, int fd, const Batch *batch);
