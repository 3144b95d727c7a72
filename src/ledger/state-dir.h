/* The ledger's directory, with its files, its lock and its permissions. */
#pragma once

#include "ledger/ledger.h"

#define STORE_ERROR (g_quark_from_static_string ("segstat_store_error"))

typedef enum
{
  STORE_ERROR_ABSENT,
  STORE_ERROR_LOCKED,
  STORE_ERROR_LINK, /* the directory or a file is a symbolic link */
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

/* Opens the directory that is at the path now. */
bool state_dir_open (StateDir *dir, GError **error);

/* Returns: (transfer full): the path of the file @name, with no symbolic link in it. */
char *state_dir_path (const StateDir *dir, const char *name);

/* Sets @error from errno and the file @name, and returns false. */
bool state_dir_fail (const StateDir *dir, const char *name, GError **error);

/* The size of the file @name, or -1 if there is none. */
gint64 state_dir_file_size (const StateDir *dir, const char *name);

/* Creates and opens the directory, and takes the lock that only one writer can have. With
 * @may_wait, it waits a moment for a daemon that is exiting. */
bool state_dir_lock (StateDir *dir, bool may_wait, GError **error);

/* Sets or removes the mark which says that a writer has the files open. */
void state_dir_mark_in_use (StateDir *dir, bool in_use);

/* Whether the files are a copy that was made while they had that mark. */
bool state_dir_is_live_copy (const StateDir *dir);

/* Saves the fingerprint of the file @name. If @name is NULL, it saves those of all files with
 * rows. */
void state_dir_note (StateDir *dir, const char *name);

/* Whether the file that is now at the path of @name has the saved fingerprint. If @name is NULL, it
 * checks all files with rows, and also the lock if that is held. */
bool state_dir_is_unchanged (const StateDir *dir, const char *name);

/* Whether the files at the path have not changed since the last call. */
bool state_dir_is_quiet (StateDir *dir);

/* Whether a process has the file open for writing. Returns false if that is not known. */
bool state_dir_is_being_written (const StateDir *dir, const char *name);

/* Creates an empty file, which replaces any old one. Returns a descriptor for appending, or -1. */
int state_dir_create (const StateDir *dir, const char *name, GError **error);

/* Renames damaged files. Returns: (transfer full) (nullable): the database's new path. */
char *state_dir_set_aside (const StateDir *dir, GError **error);

/* Makes the files readable as @access says. Root also gives them the owner in @access. */
void state_dir_share (const StateDir *dir, const Access *access);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (StateDir, state_dir_free)
