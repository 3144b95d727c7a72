/* Opens, reads and writes ledger.db, and migrates its format. */
#pragma once

#include "sql.h"

/* Reads a database in this format or an earlier one, and changes no file. Damage is not an error,
 * but is noted in @loader. Sets *@out_is_current if the database exists and has this format. */
bool database_read (const StateDir *dir, Loader *loader, bool *out_is_current, GError **error);

/* Makes the file @name a database that holds @batch, and syncs it. */
bool database_create (const StateDir *dir, const char *name, const Batch *batch, GError **error);

/* The database must be in the current format. Closing the connection changes no file. */
sqlite3 *database_open_to_write (const StateDir *dir, GError **error);

/* Writes @batch in one transaction. That survives a kill, but not a power cut. */
bool database_write (sqlite3 *db, const Batch *batch, GError **error);

/* Syncs the log, moves it into the database and empties it. A reader can prevent that, which is not
 * an error. @timeout_ms is how long to wait for readers. */
bool database_checkpoint (sqlite3 *db, int timeout_ms, GError **error);
