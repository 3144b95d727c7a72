/* The ledger's files as a whole. Every call may wait on the disk, and one thread makes them all.
 *
 * A store is open while its files are known to hold all that was written. Any failure closes it,
 * and so does a change to the files that it did not make. It opens again only by reading what the
 * files hold by then, and rewriting them. */
#pragma once

#include "contents.h"
#include "state-dir.h"

typedef struct Store Store;

Store *store_new (const char *directory, const ServerDirs *dirs, CompressionMode mode);

/* Syncs and closes the files, and releases the lock. */
void store_free (Store *store);

StateDir *store_dir (const Store *store);
bool store_is_open (const Store *store);

/* Interned: what damage the last rewrite repaired; or NULL. */
const char *store_note (const Store *store);

/* For a closed store. Sets *@out to all that could be read, even on failure, or to NULL if there is
 * no ledger or it was read before. A writer gives no @query, since it needs all. Damage is a
 * failure only for a reader. */
bool store_read (Store *store, const Query *query, Contents **out, GError **error);

/* Opens the files that were just read, unless they need a rewrite. It needs the lock. */
void store_resume (Store *store);

/* For an open store: fails if the files were removed or replaced. */
bool store_check (Store *store, GError **error);

/* Whether the files of a ledger of @n_rows hold so much that is dead that they need a rewrite. */
bool store_needs_rewrite (const Store *store, guint n_rows);

/* Adds @batch to the files of an open store, so that it survives a kill. After STORE_ERROR_CORRUPT
 * the files still hold nothing new, so a rewrite may follow at once. */
bool store_append (Store *store, const Batch *batch, GError **error);

/* Replaces the files by new ones that hold @batch, and opens them. It needs the lock, and a store
 * that is open or has been read. */
bool store_rewrite (Store *store, const Batch *batch, GError **error);

/* Makes what an open store has written survive a power cut, if it is time for that. */
bool store_sync_if_due (Store *store, GError **error);

/* As ledger_share(). It also applies to the files of later rewrites. */
void store_share (Store *store, const Access *access);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Store, store_free)
