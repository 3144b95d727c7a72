/* Between the files of the ledger module. */
#pragma once

#include "ledger/ledger.h"

struct Ledger
{
  const ServerDirs *dirs;
  CompressionMode mode;
  Store *store; /* NULL without a directory */
  bool writer;

  GMutex lock;
  sqlite3 *db;
  bool writable;         /* @db is */
  GHashTable *unwritten; /* rows, by table, name and CRC */
  GPtrArray *unwritten_in_order;
  gint has_gone; /* some segment is remembered that is gone */

  GHashTable *tier_directories; /* of interned paths as Pinot spells them */
  GHashTable *datings;          /* by interned scope */
  GHashTable *unwritten_scopes;
  GQueue changes; /* oldest first */
  guint unwritten_changes;
  bool has_unwritten_directories;

  char *trouble; /* these two as in LedgerStanding */
  char *note;
  bool corrupt;
  bool was_emptied; /* see ledger_take_emptied() */
  Access shared;    /* its mode is 0 until the files are shared */
  bool is_untidy;
  bool has_unsynced;
  gint64 retry_ns;
  GThread *syncer;
  gint syncing;
};

/* A row of `segments` that is yet to be written. */
typedef struct
{
  Segment *segment;
  StatCache *stat_cache; /* or NULL */
  gint64 gone_at;        /* in seconds; 0 if it is not gone */
} Row;

/* Notes a failure, and whether it shows the ledger to be corrupt. */
void ledger_fail (Ledger *ledger, const GError *error);

/* With the lock held: the row of a segment that is gone, from the database. */
Segment *ledger_read_gone (Ledger *ledger, const char *table, const char *name, gint64 crc);

/* With the lock held: hands @take each row of a segment that is gone, as far as it can be read. */
void ledger_read_all_gone (Ledger *ledger, void (*take) (Ledger *ledger, Row row));

/* With the lock held: writes all that is unwritten, in one transaction. */
gboolean ledger_write (Ledger *ledger, GError **error);
