/* Remembers a server's segments from one run to the next. doc/ledger.md describes it.
 *
 * The ledger is held in memory, and its own thread reads and writes its files. Any thread may call
 * these functions. A function accesses the disk or waits for it only if its comment says so. */
#pragma once

#include "model/access.h"
#include "model/change.h"
#include "model/query.h"
#include "scan/stat-cache.h"

#define LEDGER_FILE "ledger.db"

typedef struct Ledger Ledger;

typedef enum
{
  LEDGER_READ_ONLY,
  LEDGER_WRITE_IF_FREE, /* only reads, if another writer has the lock */
  LEDGER_WRITE,
} LedgerUse;

/* The strings are interned. */
typedef struct
{
  const char *path;  /* NULL without a directory */
  const char *error; /* why it cannot be read, or is not being written; or NULL */
  const char *note;  /* what damage was repaired; or NULL */
  bool is_writer;
} LedgerStatus;

/* When some files of the tree last changed, and a digest of what they showed. */
typedef struct
{
  guint64 digest;
  gint64 mtime;
} MtimeRecord;

/* What `segstat forget` asks the daemon to do. The ledger returns interned strings. */
typedef struct
{
  const char *table;
  const char *column; /* or NULL */
  const char *id;
} ForgetRequest;

/* Starts the thread, and waits until the files are read or their disk hangs. @directory may be
 * NULL. Only a writer can fail: if another writer has the lock, if the directory or a file is a
 * symbolic link, or if the ledger exists but cannot be opened. @dirs must outlive the ledger. */
Ledger *ledger_open (const char *directory, LedgerUse use, const ServerDirs *dirs,
                     CompressionMode mode, const Query *query, GError **error);

/* Waits until everything is written and the files are closed. Returns false if their disk hangs.
 * The ledger and its ServerDirs must then never be freed. */
bool ledger_close (Ledger *ledger);

/* The ledger must be closed. */
void ledger_free (Ledger *ledger);

LedgerStatus ledger_status (Ledger *ledger);

/* Starts writing everything that has been put. */
void ledger_flush (Ledger *ledger);

/* Whether everything that was put before the last flush would survive a kill. It is also true if
 * the disk fails or hangs, because waiting would not help. */
bool ledger_is_flushed (Ledger *ledger);

/* Flushes, and waits for ledger_is_flushed(). */
void ledger_flush_and_wait (Ledger *ledger);

/* Makes the files readable by the users who may read the tree and can reach the data directory. */
void ledger_share (Ledger *ledger, const Access *access);

/* Takes over @segment and @stat_cache, which may be NULL. It must not call the ledger. */
typedef void (*LedgerFunc) (Segment *segment, StatCache *stat_cache, gpointer user_data);

/* Calls @func for each segment that the query needs and that is not gone. Call it once, before
 * anything is put. */
void ledger_load_segments (Ledger *ledger, LedgerFunc func, gpointer user_data);

/* Returns: (transfer full) (nullable): the record of a segment that is gone. If @crc is UNKNOWN, it
 * is the one that went last. */
Segment *ledger_recall (Ledger *ledger, const char *table, const char *name, gint64 crc);

/* @stat_cache may be NULL. The ledger may have a record of the segment that the caller has not
 * seen. It then merges the two, and ledger_list_merged() returns the result. */
void ledger_put (Ledger *ledger, Segment *segment, StatCache *stat_cache);
void ledger_put_gone (Ledger *ledger, Segment *segment);

/* Returns: (transfer full): the segments to which a merge has added something since they were last
 * put, as after a restore. Each is listed until it is put again, and must then be scanned again. */
GPtrArray *ledger_list_merged (Ledger *ledger);

/* @pinot_path is the interned path that Pinot uses. Returns whether it is new. */
bool ledger_put_tier_directory (Ledger *ledger, const char *pinot_path);

/* Returns: (transfer container): those paths, followed by NULL. A merge may add more. */
const char **ledger_list_tier_directories (Ledger *ledger);

/* @scope is a table's name, or starts with a slash. An absent record is all zero. */
void ledger_put_mtime (Ledger *ledger, const char *scope, MtimeRecord record);
MtimeRecord ledger_get_mtime (Ledger *ledger, const char *scope);

/* Records the changes that changes_between() finds. */
void ledger_log_changes (Ledger *ledger, const Segment *before, const Segment *after);

/* Returns: (transfer full) (nullable): the changes, oldest first; NULL if there is no ledger. */
GPtrArray *ledger_list_changes (Ledger *ledger);

/* Drops the segments that have been gone for too long. Also drops the tables and tier directories
 * that have no segment left, unless their interned name or root is in the set @in_use. */
void ledger_expire (Ledger *ledger, GHashTable *in_use);

/* A command calls this to write @request to disk. It waits until the daemon has finished it. */
bool ledger_send_request (Ledger *ledger, const ForgetRequest *request, GError **error);

/* A daemon calls this to get the oldest request. It gets the same one until it finishes it. */
bool ledger_peek_request (Ledger *ledger, ForgetRequest *out);
void ledger_finish_request (Ledger *ledger);
