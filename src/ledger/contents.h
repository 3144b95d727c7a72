/* The contents of a ledger in memory, and the batches in which they are written. */
#pragma once

#include "row-set.h"

/* The tables other than `segments`. */
typedef struct
{
  GHashTable *tier_directories; /* a set of the interned paths that Pinot uses */
  GHashTable *mtimes;           /* of MtimeRecord, by interned scope */
  GQueue changes;               /* oldest first */
} History;

typedef struct
{
  /* The origin is a random number that identifies a ledger. Row versions can be compared only
   * within one origin. It is 0 for format 1, which has no origins or versions. */
  guint32 origin;
  RowSet *rows;
  History history;
} Contents;

/* A batch is written in one transaction. It shares nothing mutable with the contents. */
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

/* Works as ledger_expire() does. Returns whether it dropped anything. */
bool contents_expire (Contents *contents, const ServerDirs *dirs, GHashTable *in_use);

void history_put_mtime (History *history, const char *scope, MtimeRecord record);

/* Takes over @change. */
void history_add_change (History *history, Change *change);

/* Adds what only @theirs has. It takes only those changes that are older than all of ours. */
void history_merge (History *history, const History *theirs);

Batch *batch_new (guint32 origin);
void batch_free (Batch *batch);
void batch_add_row (Batch *batch, const Row *row);
bool batch_is_empty (const Batch *batch);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Contents, contents_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Batch, batch_free)
