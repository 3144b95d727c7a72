/* Keeps the database and the mirror together. Any call may wait for the disk, and only the ledger's
 * thread makes them.
 *
 * A store is open while its files are known to hold everything that was written. Any failure closes
 * it, and so does a change that someone else makes to the files. To open it again, the files must
 * be read and then rewritten. */
#pragma once

#include "contents.h"
#include "state-dir.h"

typedef struct Store Store;

Store *store_new (const char *directory, const ServerDirs *dirs, CompressionMode mode);

/* Syncs and closes the files, and releases the lock. */
void store_free (Store *store);

StateDir *store_dir (const Store *store);
bool store_is_open (const Store *store);

/* Returns an interned description of the damage that was last repaired, or NULL. */
const char *store_note (const Store *store);

/* Reads a closed store. Even on failure, *@out has everything that could be read. It is NULL if
 * there is no ledger, or if these files were already read. A writer needs all rows, so it passes no
 * @query. Damage is a failure only for a reader. */
bool store_read (Store *store, const Query *query, Contents **out, GError **error);

/* Opens the files that were just read, unless they need a rewrite. It needs the lock. */
void store_resume (Store *store);

/* Fails, and closes the store, if the files were removed or replaced. */
bool store_check (Store *store, GError **error);

/* Whether the files have grown too large for a ledger of @n_rows rows. */
bool store_needs_rewrite (const Store *store, guint n_rows);

/* Adds @batch to the files of an open store, so that it survives a kill. After STORE_ERROR_CORRUPT,
 * the files hold nothing that the caller lacks, so it may rewrite them at once. */
bool store_append (Store *store, const Batch *batch, GError **error);

/* Replaces the files by new ones that hold @batch, and opens them. It needs the lock, and a store
 * that is open or has been read. */
bool store_rewrite (Store *store, const Batch *batch, GError **error);

/* Makes what an open store has written survive a power cut, if it is time for that. */
bool store_sync_if_due (Store *store, GError **error);

/* Works as ledger_share() does. It also applies to the files of later rewrites. */
void store_share (Store *store, const Access *access);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Store, store_free)
