/* The ledger's directory: its files by name, its lock, and who may read it. */
#pragma once

#include "ledger/ledger.h"

#define STORE_ERROR (g_quark_from_static_string ("segstat_store_error"))

typedef enum
{
  STORE_ERROR_ABSENT,
  STORE_ERROR_LOCKED,
  STORE_ERROR_LINK, /* a symbolic link is in the place of the directory or a file */
  STORE_ERROR_CORRUPT,
  STORE_ERROR_NEWER,
  STORE_ERROR_CANNOT_OPEN, /* a file is there, and might be readable another time */
  STORE_ERROR_FAILED,
} StoreError;

/* Sets @error and returns false. */
bool store_fail (GError **error, StoreError code, const char *format, ...) G_GNUC_PRINTF (3, 4);

/* The format of both the database and the mirror. */
#define LEDGER_FORMAT_VERSION 2

/* Fails with STORE_ERROR_NEWER if this release cannot read @format. */
bool store_check_format (gint64 format, GError **error);

#define LOG_FILE LEDGER_FILE "-wal"
#define LOG_INDEX_FILE LEDGER_FILE "-shm"
#define MIRROR_FILE LEDGER_FILE "-mirror"

/* A rewrite builds each file under its name with this added. */
#define NEW_SUFFIX ".new"

/* The database, its log and the mirror. */
#define N_FILES_WITH_ROWS 3

typedef struct
{
  int fd; /* valid until the next state_dir_open() */

  /* Only state-dir.c uses the rest. */
  char *path;
  int lock_fd;
  guint64 noted[N_FILES_WITH_ROWS]; /* the fingerprints that state_dir_note() saved */
  guint64 last_seen;                /* the fingerprint that state_dir_is_quiet() last saw */
} StateDir;

StateDir *state_dir_new (const char *path);
void state_dir_free (StateDir *dir);

/* Opens the directory that is at the path now. The next two are true until the next call. */
bool state_dir_open (StateDir *dir, GError **error);

/* Returns: (transfer full): the path of the file @name, with no symbolic link in it. */
char *state_dir_path (const StateDir *dir, const char *name);

/* Sets @error from errno and the file @name, and returns false. */
bool state_dir_fail (const StateDir *dir, const char *name, GError **error);

/* The size of the file @name, or -1 if there is none. */
gint64 state_dir_file_size (const StateDir *dir, const char *name);

/* Makes and opens the directory, and takes the lock that only one writer can have. If @may_wait, it
 * waits a moment for a daemon that is on its way out. */
bool state_dir_lock (StateDir *dir, bool may_wait, GError **error);

/* Leaves or removes a mark that says that the files are being written. */
void state_dir_mark_in_use (StateDir *dir, bool in_use);

/* Whether the files are a copy that was made while they had that mark. */
bool state_dir_is_live_copy (const StateDir *dir);

/* Notes the file @name as it is now, or with NULL all of the files that hold rows. */
void state_dir_note (StateDir *dir, const char *name);

/* Whether the path still leads to that file as it was noted, or with NULL to all of them and to the
 * lock, if that is held. */
bool state_dir_is_unchanged (const StateDir *dir, const char *name);

/* Whether the files at the path are as they were at the last call. */
bool state_dir_is_quiet (StateDir *dir);

/* Whether some process has the file open for writing. False if that cannot be told. */
bool state_dir_is_being_written (const StateDir *dir, const char *name);

/* Makes an empty file in place of any other. Returns a descriptor to append with, or -1. */
int state_dir_create (const StateDir *dir, const char *name, GError **error);

/* Keeps the files under other names. Returns: (transfer full) (nullable): the database's path. */
char *state_dir_set_aside (const StateDir *dir, GError **error);

/* Lets those read the files who have @access. Root also gives the files to its owner. */
void state_dir_share (const StateDir *dir, const Access *access);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (StateDir, state_dir_free)
