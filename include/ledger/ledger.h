/* What is remembered of a server's segments from one run to the next.
 *
 * Everything given to it is held in memory until it has been written, so a ledger that cannot be
 * written, or has no files at all, loses nothing while the process lives. One thread owns it; any
 * may call ledger_recall(). */
#pragma once

#include "ledger/store.h"
#include "model/change.h"
#include "scan/stat-cache.h"

/* How long a segment that is gone is remembered. */
#define LEDGER_KEEPS_GONE_SECONDS (7 * 24 * 3600)

typedef enum
{
  LEDGER_READ_ONLY,
  LEDGER_WRITE_IF_FREE, /* or only read, if a daemon has it */
  LEDGER_WRITE,
} LedgerUse;

/* When some files last changed, and a digest of what they showed. */
typedef struct
{
  guint64 digest;
  gint64 mtime;
} MtimeRecord;

/* What `segstat forget` asks of the daemon. */
typedef struct
{
  gint64 number;
  const char *table;
  const char *column;
  const char *id;
} ForgetRequest;

typedef struct Ledger Ledger;

/* True until the next call on the ledger. */
typedef struct
{
  const char *path;    /* NULL without a directory */
  const char *trouble; /* why it cannot be read, or is not being written; or NULL */
  const char *note;    /* what was set aside; or NULL */
  bool writer;
  guint unwritten_rows;
} LedgerStanding;

/* @directory may be NULL. It fails only for a writer: if another has the lock, if a symbolic link
 * is in the way, or if the ledger is there but cannot be read. @dirs must outlive the ledger. */
Ledger *ledger_open (const char *directory, LedgerUse use, const ServerDirs *dirs,
                     CompressionMode mode, GError **error);
void ledger_close (Ledger *ledger);

/* Lets another process have it, for one that cannot close it. Only ledger_recall() may follow. */
void ledger_abandon (Ledger *ledger);

LedgerStanding ledger_standing (const Ledger *ledger);

/* Lets those read it who may read the tree. */
void ledger_share (Ledger *ledger, const Access *access);

/* Whether it has lost its rows since the last call, so that every segment must be put again. */
bool ledger_take_emptied (Ledger *ledger);

/* Takes over @segment and @stat_cache, which may be NULL. */
typedef void (*LedgerFunc) (Segment *segment, StatCache *stat_cache, gpointer user_data);

/* Reads the tier directories and datings, and with @with_changes the changes. */
void ledger_load_history (Ledger *ledger, bool with_changes);

/* Calls @func for each segment that is not gone: of @table, a raw or typed name, and called @name.
 * Either may be NULL for all. */
void ledger_load_segments (Ledger *ledger, const char *table, const char *name, LedgerFunc func,
                           gpointer user_data);

/* Returns: (transfer full) (nullable): a segment that is gone; the latest, if @crc is UNKNOWN. */
Segment *ledger_recall (Ledger *ledger, const char *table, const char *name, gint64 crc);

/* @stat_cache may be NULL. */
void ledger_put (Ledger *ledger, Segment *segment, StatCache *stat_cache);
void ledger_put_gone (Ledger *ledger, Segment *segment);
void ledger_put_dating (Ledger *ledger, const char *scope, MtimeRecord dating);

/* Returns whether it is new. */
bool ledger_put_tier_directory (Ledger *ledger, const char *spelled);

/* As changes_between(). */
void ledger_log_changes (Ledger *ledger, const Segment *before, const Segment *after);

/* Returns: (transfer full) (nullable): the changes, oldest first; NULL if no record is kept. */
GPtrArray *ledger_list_changes (const Ledger *ledger);

/* Returns: (transfer container): interned paths, as Pinot spells them. */
GPtrArray *ledger_list_tier_directories (const Ledger *ledger);

/* All zero if there is none. */
MtimeRecord ledger_dating (const Ledger *ledger, const char *scope);

/* Writes what was put, so that it survives a kill. After a failure it tries again only every few
 * seconds. */
void ledger_flush (Ledger *ledger);

/* Starts to make what was written survive a power cut, on another thread. */
void ledger_sync (Ledger *ledger);

/* Has the next flush drop what has been gone for too long. */
void ledger_tidy (Ledger *ledger);

/* Leaves @request for the daemon that has the ledger, and gives it its number. */
gboolean ledger_send_request (Ledger *ledger, ForgetRequest *request, GError **error);

/* The oldest request, if there is one. */
bool ledger_peek_request (Ledger *ledger, ForgetRequest *out);
void ledger_finish_request (Ledger *ledger, const ForgetRequest *request);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Ledger, ledger_close)
