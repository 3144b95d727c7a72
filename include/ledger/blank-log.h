/* A write-ahead log with no frame that SQLite would read: only a header, as a kill can leave it, or
 * a bad one. With no writer, a connection that may not write the log's index takes it for a log
 * that keeps changing, and fails after ten seconds (walBeginShmUnreliable). */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

/* @db is opened with readonly_shm and has read nothing yet. Its log is @name in @directory_fd. */
bool blank_log_would_stall (sqlite3 *db, int directory_fd, const char *name);
