/* What is remembered of a server's segments from one run to the next. doc/ledger.md describes it.
 *
 * The ledger is held in memory, and one thread of its own reads and writes its files. Any thread
 * may call these functions. None of them touches the disk or waits for it, unless it says so. */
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
  LEDGER_WRITE_IF_FREE, /* or only read, if a daemon has it */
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

/* What `segstat forget` asks of the daemon. The strings that the ledger gives are interned. */
typedef struct
{
  const char *table;
  const char *column; /* or NULL */
  const char *id;
} ForgetRequest;

/* Starts the thread, and waits until the files are read or their disk hangs. @directory may be
 * NULL. It fails only for a writer: if another has the lock, if a symbolic link is in the way, or
 * if the ledger is there but cannot be opened. @dirs must outlive the ledger. */
Ledger *ledger_open (const char *directory, LedgerUse use, const ServerDirs *dirs,
                     CompressionMode mode, const Query *query, GError **error);

/* Waits until all is written and the files are closed. Returns false if their disk hangs: the
 * ledger and its site must then never be freed. */
bool ledger_close (Ledger *ledger);

/* The ledger must be closed. */
void ledger_free (Ledger *ledger);

LedgerStatus ledger_status (Ledger *ledger);

/* Starts to write all that was put. */
void ledger_flush (Ledger *ledger);

/* Whether all that was put before the last flush would survive a kill. It is also true when that
 * is not worth waiting for, because the disk fails or hangs. */
bool ledger_is_flushed (Ledger *ledger);

/* Flushes, and waits for ledger_is_flushed(). */
void ledger_flush_and_wait (Ledger *ledger);

/* Lets those read the files who may read the tree, and who can reach the data directory. */
void ledger_share (Ledger *ledger, const Access *access);

/* Takes over @segment and @stat_cache, which may be NULL. It must not call the ledger. */
typedef void (*LedgerFunc) (Segment *segment, StatCache *stat_cache, gpointer user_data);

/* Calls @func for each needed segment that is not gone. Call it once, before anything is put. */
void ledger_load_segments (Ledger *ledger, LedgerFunc func, gpointer user_data);

/* Returns: (transfer full) (nullable): a segment that is gone; the latest, if @crc is UNKNOWN. */
Segment *ledger_recall (Ledger *ledger, const char *table, const char *name, gint64 crc);

/* @stat_cache may be NULL. If the ledger knows something of the segment that the caller was never
 * given, it merges the two, and ledger_list_merged() has the result. */
void ledger_put (Ledger *ledger, Segment *segment, StatCache *stat_cache);
void ledger_put_gone (Ledger *ledger, Segment *segment);

/* Returns: (transfer full): the segments that know more than their last put did, as after a
 * restore. Each is listed until it is put, and must then be read from disk again. */
GPtrArray *ledger_list_merged (Ledger *ledger);

/* @pinot_path is an interned path, as Pinot spells it. Returns whether it is new. */
bool ledger_put_tier_directory (Ledger *ledger, const char *pinot_path);

/* Returns: (transfer container): those paths. A merge may add some. */
const char **ledger_list_tier_directories (Ledger *ledger);

/* @scope is a table's name, or starts with a slash. An absent record is all zero. */
void ledger_put_mtime (Ledger *ledger, const char *scope, MtimeRecord record);
MtimeRecord ledger_get_mtime (Ledger *ledger, const char *scope);

/* As changes_between(). */
void ledger_log_changes (Ledger *ledger, const Segment *before, const Segment *after);

/* Returns: (transfer full) (nullable): the changes, oldest first; NULL if no record is kept. */
GPtrArray *ledger_list_changes (Ledger *ledger);

/* Drops the segments that have been gone for too long. Also drops the tables and tier directories
 * that have no segment left, unless their interned name or root is in the set @in_use. */
void ledger_expire (Ledger *ledger, GHashTable *in_use);

/* For a command: leaves @request on disk, and waits until the daemon has finished it. */
bool ledger_send_request (Ledger *ledger, const ForgetRequest *request, GError **error);

/* For the daemon: the oldest request, if there is one. It stays the same until it is finished. */
bool ledger_peek_request (Ledger *ledger, ForgetRequest *out);
void ledger_finish_request (Ledger *ledger);
