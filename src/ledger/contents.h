/* All that a ledger holds, in memory, and the batches in which it is written. */
#pragma once

#include "row-set.h"

/* The tables other than `segments`. */
typedef struct
{
  GHashTable *tier_directories; /* a set of interned paths, as Pinot spells them */
  GHashTable *mtimes;           /* of MtimeRecord, by interned scope */
  GQueue changes;               /* oldest first */
} History;

typedef struct
{
  /* A random number that a ledger keeps for life. Versions compare only within one origin. It is 0
   * for format 1, which has neither. */
  guint32 origin;
  RowSet *rows;
  History history;
} Contents;

/* What is to be written together. It shares nothing mutable with the contents. */
typedef struct
{
  guint32 origin;
  GArray *rows; /* of Row */
  History history;
} Batch;

Contents *contents_new (void);
void contents_free (Contents *contents);

/* Returns: (transfer full): a batch with all of @contents. */
Batch *contents_to_batch (const Contents *contents);

/* As ledger_expire(). Returns whether it dropped anything. */
bool contents_expire (Contents *contents, const ServerDirs *dirs, GHashTable *in_use);

void history_put_mtime (History *history, const char *scope, MtimeRecord record);

/* Takes over @change. */
void history_add_change (History *history, Change *change);

/* Adds what only @theirs has. Of their changes, it takes those from before all of ours. */
void history_merge (History *history, const History *theirs);

Batch *batch_new (guint32 origin);
void batch_free (Batch *batch);
void batch_add_row (Batch *batch, const Row *row);
bool batch_is_empty (const Batch *batch);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Contents, contents_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Batch, batch_free)
