/* Lists roots and table directories on the pool's threads, and so finds which tables and names
 * there are. Only the tracker's thread uses it. */
#pragma once

#include "catalog.h"
#include "pool.h"

typedef struct Lister Lister;

Lister *lister_new (const Context *context, Pool *pool, Scheduler *scheduler, Catalog *catalog);
void lister_free (Lister *lister);

/* These find a table or a root. A new one is added, and its listing is queued. The result is NULL
 * for a table that the query leaves out. */
TableState *lister_table (Lister *lister, const char *name);
TableState *lister_root (Lister *lister, const char *root);

/* Returns the position of @root among the table's directories, or -1 if there is no room. A new
 * directory is listed. */
int lister_table_dir (Lister *lister, TableState *table, const char *root);

/* Queues a listing of a directory. It costs little if nothing in the directory has changed. */
void lister_queue (Lister *lister, TableState *table, guint dir);

/* Hands the queued listings to the pool, once they are due. */
void lister_step (Lister *lister);

typedef struct
{
  guint unfinished;
  gint64 due_in_ns;    /* until the queued listings start; NEVER if there are none */
  gint64 answered_at;  /* when the data directory last answered, in seconds */
  int transient_error; /* one that remained when a command stopped retrying; or 0 */
} ListerStatus;

ListerStatus lister_status (const Lister *lister);
