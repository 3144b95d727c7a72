#include "../../src/ledger/row-set.h"
#include "base/directory.h"
#include "segment/refresh.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sqlite3.h>

#define TABLE "t_OFFLINE"
#define DB "ledger.db"
#define LOG "ledger.db-wal"
#define MIRROR "ledger.db-mirror"
#define CRC 7
#define BLOCK_SIZE 4096
#define DAY (24 * 3600)

static ServerDirs *dirs;
static char *directory; /* of the ledger, new for each test */

/* Segments. Each is a partial copy, and each of its columns has one index. */

static SegmentStats *
make_stats (const char *name, gint64 size, guint n_columns)
{
  SegmentStats *stats = segment_stats_new ();
  stats->info.server = dirs->server;
  stats->info.table = intern (TABLE);
  stats->info.tier = dirs->default_tier;
  stats->info.name = name;
  stats->info.crc = CRC;
  stats->info.rows = 10;
  stats->info.partial = true;
  for (guint i = 0; i < n_columns; i++)
    {
      g_autofree char *text = g_strdup_printf ("c%04u", i);
      ColumnStats column = { .name = intern (text), .listed = true, .known.size = UNKNOWN };
      IndexStats index = INDEX_STATS_INIT;
      index.column = column.name;
      index.id = ID_FORWARD_INDEX;
      index.size = size;
      index.remote_size = size_or_zero (size);
      index.provenance = size != UNKNOWN ? PROVENANCE_REMEMBERED : PROVENANCE_UNKNOWN;
      g_array_append_val (stats->columns, column);
      g_array_append_val (stats->indexes, index);
    }
  return stats;
}

static Segment *
make_segment (const char *name, gint64 size)
{
  g_autoptr (SegmentStats) stats = make_stats (name, size, 2);
  return segment_new (stats);
}

static gint64
size_of (const Segment *segment)
{
  if (segment == NULL)
    return UNKNOWN;
  g_autoptr (SegmentStats) stats = segment_stats_new ();
  segment_unpack (segment, stats);
  return stats->indexes->len > 0 ? segment_stats_index (stats, 0)->size : UNKNOWN;
}

/* Ledgers. */

static Ledger *
open_ledger (LedgerUse use)
{
  g_autoptr (GError) error = NULL;
  Ledger *ledger =
      ledger_open (directory, use, dirs, COMPRESSION_FULL, &(Query){ .changes = true }, &error);
  g_assert_no_error (error);
  return ledger;
}

/* Returns its last status. */
static LedgerStatus
close_ledger (Ledger *ledger)
{
  ledger_flush_and_wait (ledger);
  LedgerStatus status = ledger_status (ledger);
  bool is_closed = ledger_close (ledger);
  g_assert_true (is_closed);
  ledger_free (ledger);
  return status;
}

static gint64
recall_size (Ledger *ledger, const char *name)
{
  g_autoptr (Segment) segment = ledger_recall (ledger, intern (TABLE), name, CRC);
  return size_of (segment);
}

/* Like a scan, it first asks what is known. */
static void
put (Ledger *ledger, const char *name, gint64 size, guint n_columns)
{
  recall_size (ledger, name);
  g_autoptr (SegmentStats) stats = make_stats (name, size, n_columns);
  g_autoptr (Segment) segment = segment_new (stats);
  ledger_put (ledger, segment, NULL);
}

static void
store_size (const char *name, gint64 size)
{
  Ledger *ledger = open_ledger (LEDGER_WRITE);
  put (ledger, name, size, 2);
  LedgerStatus status = close_ledger (ledger);
  g_assert_cmpstr (status.error, ==, NULL);
}

static gint64
read_size (const char *name)
{
  Ledger *ledger = open_ledger (LEDGER_READ_ONLY);
  gint64 size = recall_size (ledger, name);
  close_ledger (ledger);
  return size;
}

static const char *
numbered (guint number)
{
  g_autofree char *name = g_strdup_printf ("s%04u", number);
  return intern (name);
}

/* The first is so wide that its record and its shape need overflow pages. */
static void
put_many (Ledger *ledger, guint n, gint64 base)
{
  for (guint i = 0; i < n; i++)
    put (ledger, numbered (i), base + i, i == 0 ? 3000 : 100);
}

/* Returns how many of put_many()'s segments have no size. None may have a wrong size. */
static guint
count_lost (LedgerUse use, guint n, gint64 base)
{
  guint lost = 0;
  Ledger *ledger = open_ledger (use);
  for (guint i = 0; i < n; i++)
    {
      gint64 size = recall_size (ledger, numbered (i));
      g_assert_true (size == base + i || size == UNKNOWN);
      lost += size == UNKNOWN;
    }
  close_ledger (ledger);
  return lost;
}

/* Files. */

static const char *
path_of (const char *name)
{
  g_autofree char *path = g_build_filename (directory, name, NULL);
  return intern (path);
}

static GBytes *
read_file (const char *name)
{
  char *bytes;
  gsize length;
  bool is_read = g_file_get_contents (path_of (name), &bytes, &length, NULL);
  g_assert_true (is_read);
  return g_bytes_new_take (bytes, length);
}

static void
write_file (const char *name, const void *bytes, gsize length)
{
  bool is_written = g_file_set_contents_full (path_of (name), bytes ?: "", length,
                                              G_FILE_SET_CONTENTS_NONE, 0600, NULL);
  g_assert_true (is_written);
}

static void
restore_file (const char *name, GBytes *bytes)
{
  write_file (name, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

static void
damage_block (const char *name, GBytes *bytes, gsize offset, bool with_noise)
{
  gsize length = g_bytes_get_size (bytes);
  g_autofree guint8 *copy = g_memdup2 (g_bytes_get_data (bytes, NULL), length);
  for (gsize i = offset; i < MIN (offset + BLOCK_SIZE, length); i++)
    copy[i] = with_noise ? g_test_rand_int () : 0;
  write_file (name, copy, length);
}

static GStatBuf
stat_file (const char *name)
{
  GStatBuf status;
  g_assert_no_errno (g_stat (path_of (name), &status));
  return status;
}

/* Returns how many of the files had been set aside. */
static guint
remove_files (void)
{
  guint set_aside = 0;
  g_autoptr (GPtrArray) names = directory_list (AT_FDCWD, directory);
  for (guint i = 0; i < names->len; i++)
    {
      set_aside += strstr (names->pdata[i], "corrupt") != NULL;
      g_unlink (path_of (names->pdata[i]));
    }
  return set_aside;
}

/* Returns the first column of the last row, or 0. */
static gint64
run_sql (const char *sql)
{
  sqlite3 *db;
  sqlite3_stmt *statement;
  gint64 value = 0;
  sqlite3_open (path_of (DB), &db);
  int result = sqlite3_prepare_v2 (db, sql, -1, &statement, NULL);
  while (result != SQLITE_ERROR && (result = sqlite3_step (statement)) == SQLITE_ROW)
    value = sqlite3_column_int64 (statement, 0);
  g_assert_cmpint (result, ==, SQLITE_DONE);
  sqlite3_finalize (statement);
  sqlite3_close (db);
  return value;
}

/* The rules for rows. */

static void
merge_row (RowSet *rows, Segment *segment, gint64 version, bool same_origin)
{
  row_set_merge (rows, &(Row){ segment, .version = version }, same_origin);
}

static gint64
merged_size (RowSet *rows)
{
  g_autoptr (GPtrArray) merged = row_set_list_merged (rows);
  g_assert_cmpuint (merged->len, <=, 1);
  return merged->len > 0 ? size_of (merged->pdata[0]) : 0;
}

typedef struct
{
  const char *name;
  gint64 crc;
  gint64 rows;
  bool provisional;
} UninformedScan;

static const UninformedScan uninformed_scans[] = {
  { "nulls", CRC, 10, false },
  { "unreadable", CRC, UNKNOWN, false },
  { "unsettled", CRC, 10, true },
  { "no-crc", UNKNOWN, 10, false },
  { "nothing-at-all", UNKNOWN, UNKNOWN, false },
};

static void
test_a_scan_that_knew_nothing_is_corrected (gconstpointer data)
{
  const UninformedScan *scan = data;
  g_autoptr (SegmentStats) stats = make_stats ("s", UNKNOWN, scan->rows != UNKNOWN ? 2 : 0);
  stats->info.crc = scan->crc;
  stats->info.rows = scan->rows;
  stats->info.provisional = scan->provisional;
  g_autoptr (Segment) scanned = segment_new (stats);
  g_autoptr (Segment) known = make_segment ("s", 500);

  /* The scan's result is put before the merge, after it, or both. */
  for (int when = 1; when <= 3; when++)
    {
      g_autoptr (RowSet) rows = row_set_new ();
      if (when & 1)
        row_set_put (rows, scanned, NULL, false);
      merge_row (rows, known, 1, false);
      if (when & 2)
        {
          merged_size (rows);
          row_set_put (rows, scanned, NULL, false);
        }
      g_assert_cmpint (size_of (row_set_find (rows, intern (TABLE), "s", CRC)->segment), ==, 500);

      g_autoptr (GPtrArray) merged = row_set_list_merged (rows);
      g_assert_cmpuint (merged->len, ==, 1);
      Segment *taken = merged->pdata[0];
      g_assert_cmpint (size_of (taken), ==, 500);
      if (taken->info.crc != scanned->info.crc)
        row_set_put (rows, scanned, NULL, true);
      row_set_put (rows, taken, NULL, false);

      /* The next scan has seen the merged row, so what it drops stays dropped. */
      g_autoptr (SegmentStats) next = make_stats ("s", UNKNOWN, 2);
      next->info.crc = taken->info.crc;
      g_autoptr (Segment) less = segment_new (next);
      row_set_put (rows, less, NULL, false);
      g_assert_cmpint (merged_size (rows), ==, 0);
    }
}

static void
test_a_merged_segment_that_is_not_on_disk_is_gone (void)
{
  g_autoptr (RowSet) rows = row_set_new ();
  g_autoptr (Segment) known = make_segment ("s", 500);
  merge_row (rows, known, 1, false);
  g_assert_cmpint (merged_size (rows), ==, 0);
  g_assert_cmpuint (row_set_find (rows, intern (TABLE), "s", CRC)->gone_at, >, 0);
  g_autoptr (Segment) recalled = row_set_recall (rows, intern (TABLE), "s", UNKNOWN);
  g_assert_true (recalled == known);
}

static void
test_a_new_crc_takes_nothing_from_a_merge (void)
{
  g_autoptr (RowSet) rows = row_set_new ();
  g_autoptr (SegmentStats) stats = make_stats ("s", UNKNOWN, 2);
  stats->info.crc = CRC + 1;
  g_autoptr (Segment) pushed = segment_new (stats);
  g_autoptr (Segment) known = make_segment ("s", 500);
  row_set_put (rows, pushed, NULL, false);
  merge_row (rows, known, 1, false);
  g_assert_cmpint (merged_size (rows), ==, 0);
  g_assert_true (row_set_find (rows, intern (TABLE), "s", CRC + 1)->segment == pushed);
}

static void
test_a_scan_that_knew_the_row_replaces_it (void)
{
  g_autoptr (RowSet) rows = row_set_new ();
  g_autoptr (Segment) known = make_segment ("s", 500);
  g_autoptr (Segment) less = make_segment ("s", UNKNOWN);
  row_set_put (rows, known, NULL, true);
  segment_unref (row_set_recall (rows, intern (TABLE), "s", CRC));
  const Row *row = row_set_put (rows, less, NULL, false);
  g_assert_true (row->segment == less);
}

static void
test_our_own_backup_undoes_no_forget (void)
{
  g_autoptr (RowSet) rows = row_set_new ();
  g_autoptr (SegmentStats) stats = make_stats ("s", 500, 2);
  g_autoptr (Segment) before = segment_new (stats);
  refresh_forget (stats, "c0001", ID_FORWARD_INDEX);
  g_autoptr (Segment) after = segment_new (stats);
  gint64 version = row_set_put (rows, before, NULL, false)->version;
  row_set_put (rows, after, NULL, false);
  merge_row (rows, before, version, true);
  g_assert_cmpint (merged_size (rows), ==, 0);
  g_assert_true (row_set_find (rows, intern (TABLE), "s", CRC)->segment == after);
}

static void
test_a_later_backup_than_we_started_from_is_merged (void)
{
  g_autoptr (RowSet) rows = row_set_new ();
  g_autoptr (Segment) nulls = make_segment ("s", UNKNOWN);
  g_autoptr (Segment) known = make_segment ("s", 500);
  row_set_restore (rows, &(Row){ nulls, .version = 1 });
  row_set_put (rows, nulls, NULL, false);
  merge_row (rows, known, 2, true);
  g_assert_cmpint (merged_size (rows), ==, 500);
}

/* Two files. */

static void
test_the_newer_file_wins (void)
{
  const char *const files[] = { DB, MIRROR };
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    {
      store_size ("s", 500);
      g_autoptr (GBytes) stale = read_file (files[i]);
      store_size ("s", UNKNOWN);
      restore_file (files[i], stale);
      g_assert_cmpint (read_size ("s"), ==, UNKNOWN);

      /* A writer brings the stale file up to date. */
      close_ledger (open_ledger (LEDGER_WRITE));
      g_unlink (path_of (files[1 - i]));
      g_assert_cmpint (read_size ("s"), ==, UNKNOWN);
      guint set_aside = remove_files ();
      g_assert_cmpuint (set_aside, ==, 0);
    }
}

static void
test_files_of_two_ledgers_are_merged (void)
{
  const char *const files[] = { DB, MIRROR };
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    {
      store_size ("s", 500);
      g_autoptr (GBytes) backup = read_file (files[i]);
      remove_files ();
      store_size ("s", UNKNOWN);
      store_size ("t", 600);
      restore_file (files[i], backup);
      g_assert_cmpint (read_size ("s"), ==, 500);
      close_ledger (open_ledger (LEDGER_WRITE));
      g_assert_cmpint (read_size ("s"), ==, 500);
      g_assert_cmpint (read_size ("t"), ==, 600);
      remove_files ();
    }
}

static void
test_no_bad_block_costs_a_size (gconstpointer damaged_file)
{
  const guint n = 60;
  const char *const files[] = { DB, LOG, MIRROR };
  GBytes *saved[G_N_ELEMENTS (files)];
  Ledger *ledger = open_ledger (LEDGER_WRITE);
  ledger_flush_and_wait (ledger);
  put_many (ledger, n, 1000000);
  ledger_put_tier_directory (ledger, intern ("/cold"));
  ledger_flush_and_wait (ledger);
  /* The rows are in the log until it is closed. */
  bool in_log = g_str_equal (damaged_file, LOG);
  if (!in_log)
    close_ledger (ledger);
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    saved[i] = read_file (files[i]);
  if (in_log)
    close_ledger (ledger);

  GBytes *bytes = saved[in_log ? 1 : g_str_equal (damaged_file, DB) ? 0 : 2];
  for (gsize offset = 0; offset < g_bytes_get_size (bytes); offset += BLOCK_SIZE)
    for (int with_noise = 0; with_noise < 2; with_noise++)
      {
        remove_files ();
        for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
          restore_file (files[i], saved[i]);
        damage_block (damaged_file, bytes, offset, with_noise);
        g_assert_cmpuint (count_lost (LEDGER_READ_ONLY, n, 1000000), ==, 0);
        if (with_noise)
          continue;

        /* A writer repairs the ledger, and then each file alone has every size. */
        store_size ("new", 5);
        g_unlink (path_of (offset / BLOCK_SIZE % 2 ? MIRROR : DB));
        g_assert_cmpuint (count_lost (LEDGER_READ_ONLY, n, 1000000), ==, 0);
        ledger = open_ledger (LEDGER_READ_ONLY);
        g_autofree const char **tier_directories = ledger_list_tier_directories (ledger);
        close_ledger (ledger);
        g_assert_cmpstrv (tier_directories, ((const char *[]){ "/cold", NULL }));
      }
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    g_bytes_unref (saved[i]);
}

static void
test_a_bad_block_in_the_only_file_costs_its_rows (gconstpointer damaged_file)
{
  const guint n = 400;
  Ledger *ledger = open_ledger (LEDGER_WRITE);
  put_many (ledger, n, 1000000);
  close_ledger (ledger);
  bool is_db = g_str_equal (damaged_file, DB);
  gint64 offset = !is_db ? stat_file (MIRROR).st_size / 2
                         : run_sql ("SELECT pgoffset FROM dbstat WHERE name = 'segments'"
                                    " AND pagetype = 'leaf' ORDER BY path LIMIT 1 OFFSET 3");
  g_autoptr (GBytes) bytes = read_file (damaged_file);
  remove_files ();
  damage_block (damaged_file, bytes, offset, false);

  /* A row takes at least 600 bytes, and a page of the database has four blocks. */
  guint lost = count_lost (LEDGER_READ_ONLY, n, 1000000);
  g_assert_cmpuint (lost, >, 0);
  g_assert_cmpuint (lost, <=, (is_db ? 4 : 1) * BLOCK_SIZE / 600 + 2);
  g_assert_cmpuint (count_lost (LEDGER_WRITE, n, 1000000), ==, lost);
  g_assert_cmpuint (count_lost (LEDGER_READ_ONLY, n, 1000000), ==, lost);
}

static void
test_a_mirror_that_is_cut_anywhere_is_no_damage (void)
{
  store_size ("s", 500);
  gsize first_length = stat_file (MIRROR).st_size;
  store_size ("s", 600);
  g_autoptr (GBytes) mirror = read_file (MIRROR);
  for (gsize length = first_length; length < g_bytes_get_size (mirror); length++)
    {
      remove_files ();
      write_file (MIRROR, g_bytes_get_data (mirror, NULL), length);
      Ledger *ledger = open_ledger (LEDGER_READ_ONLY);
      g_assert_cmpint (recall_size (ledger, "s"), ==, 500);
      LedgerStatus status = close_ledger (ledger);
      g_assert_cmpstr (status.error, ==, NULL);
    }
}

static void
test_other_errors_set_nothing_aside (void)
{
  store_size ("s", 500);
  run_sql ("ALTER TABLE dates RENAME TO renamed");
  g_autoptr (GBytes) before = read_file (DB);
  Ledger *ledger = open_ledger (LEDGER_WRITE);
  g_assert_cmpint (recall_size (ledger, "s"), ==, 500);
  put (ledger, "t", 600, 2);
  LedgerStatus status = close_ledger (ledger);
  g_assert_cmpstr (status.error, ==, "no such table: dates");
  g_autoptr (GBytes) after = read_file (DB);
  g_assert_true (g_bytes_equal (before, after));
}

/* The size of the files. */

static void
test_the_mirror_is_compacted (void)
{
  Ledger *ledger = open_ledger (LEDGER_WRITE);
  for (guint round = 0; round < 40; round++)
    {
      put_many (ledger, 50, round);
      ledger_flush_and_wait (ledger);
      g_assert_cmpint (stat_file (MIRROR).st_size, <, 600000);
    }
  close_ledger (ledger);
  g_unlink (path_of (DB));
  g_assert_cmpuint (count_lost (LEDGER_READ_ONLY, 50, 39), ==, 0);
}

static void
test_no_reader_makes_the_log_grow (void)
{
  /* With so many rows, the mirror causes no rewrite. */
  Ledger *ledger = open_ledger (LEDGER_WRITE);
  for (guint i = 0; i < 1000; i++)
    put (ledger, numbered (i), 1, 2);
  ledger_flush_and_wait (ledger);

  sqlite3 *reader;
  sqlite3_open_v2 (path_of (DB), &reader, SQLITE_OPEN_READONLY, NULL);
  sqlite3_busy_timeout (reader, 60000);
  int result = sqlite3_exec (reader, "BEGIN; SELECT count (*) FROM segments", NULL, NULL, NULL);
  g_assert_cmpint (result, ==, SQLITE_OK);
  for (guint i = 0; i < 600; i++)
    {
      put (ledger, numbered (i), 2, 2);
      ledger_flush_and_wait (ledger);
      g_assert_null (ledger_status (ledger).error);
      /* For a moment during a rewrite, there is no log. */
      GStatBuf log = { 0 };
      g_stat (path_of (LOG), &log);
      g_assert_cmpint (log.st_size, <, 4000000);
    }
  g_assert_cmpint (read_size (numbered (599)), ==, 2);
  sqlite3_close (reader);
  close_ledger (ledger);
  g_assert_cmpint (run_sql ("SELECT count (*) FROM segments"), ==, 1000);
}

static void
test_an_unchanged_ledger_is_not_written (void)
{
  store_size ("s", 500);
  GStatBuf db = stat_file (DB), mirror = stat_file (MIRROR);
  close_ledger (open_ledger (LEDGER_WRITE));
  GStatBuf db_after = stat_file (DB), mirror_after = stat_file (MIRROR);
  g_assert_cmpmem (&db.st_mtim, sizeof db.st_mtim, &db_after.st_mtim, sizeof db.st_mtim);
  g_assert_cmpmem (&mirror.st_mtim, sizeof db.st_mtim, &mirror_after.st_mtim, sizeof db.st_mtim);
}

static void
test_a_dropped_table_leaves_after_a_week (void)
{
  g_autoptr (SegmentStats) stats = make_stats ("s", 500, 2);
  stats->info.tier_root = intern ("/cold");
  g_autoptr (Segment) segment = segment_new (stats);
  Ledger *ledger = open_ledger (LEDGER_WRITE);
  ledger_put_gone (ledger, segment);
  ledger_put_tier_directory (ledger, intern ("/cold"));
  ledger_put_tier_directory (ledger, intern ("/in-use"));
  ledger_put_mtime (ledger, TABLE, (MtimeRecord){ 1, 1 });
  ledger_put_mtime (ledger, "empty_OFFLINE", (MtimeRecord){ 1, 1 });
  ledger_put_mtime (ledger, "/top", (MtimeRecord){ 1, 1 });
  close_ledger (ledger);

  g_autoptr (GHashTable) in_use = g_hash_table_new (NULL, NULL);
  g_hash_table_add (in_use, (gpointer)intern ("/in-use"));
  g_hash_table_add (in_use, (gpointer)intern ("empty_OFFLINE"));
  for (int days = 2; days <= 8; days += 2)
    {
      run_sql ("UPDATE segments SET gone_at = gone_at - 2 * " G_STRINGIFY (DAY));
      ledger = open_ledger (LEDGER_WRITE);
      ledger_expire (ledger, in_use);
      close_ledger (ledger);
      bool is_kept = days < 7;
      g_assert_cmpint (read_size ("s"), ==, is_kept ? 500 : UNKNOWN);
      g_assert_cmpint (run_sql ("SELECT count (*) FROM segments"), ==, is_kept);
      g_assert_cmpint (run_sql ("SELECT count (*) FROM shared"), ==, is_kept);
      g_assert_cmpint (run_sql ("SELECT count (*) FROM tier_directories"), ==, 1 + is_kept);
      g_assert_cmpint (run_sql ("SELECT count (*) FROM dates"), ==, 2 + is_kept);
    }
}

static void
test_only_the_latest_changes_are_kept (void)
{
  g_autoptr (Segment) segment = make_segment ("s", 500);
  for (int run = 0; run < 2; run++)
    {
      Ledger *ledger = open_ledger (LEDGER_WRITE);
      for (int i = 0; i < 6000; i++)
        ledger_log_changes (ledger, run == 0 ? NULL : segment, run == 0 ? segment : NULL);
      close_ledger (ledger);
    }
  g_assert_cmpint (run_sql ("SELECT count (*) FROM changes"), ==, 10000);

  Ledger *ledger = open_ledger (LEDGER_READ_ONLY);
  g_autoptr (GPtrArray) changes = ledger_list_changes (ledger);
  close_ledger (ledger);
  g_assert_cmpuint (changes->len, ==, 10000);
  for (guint i = 0; i < changes->len; i++)
    g_assert_cmpint (((Change *)changes->pdata[i])->kind, ==,
                     i < 4000 ? CHANGE_SEGMENT_ADDED : CHANGE_SEGMENT_REMOVED);
}

static void
set_up (gpointer fixture G_GNUC_UNUSED, gconstpointer data G_GNUC_UNUSED)
{
  directory = g_dir_make_tmp ("segstat-ledger-XXXXXX", NULL);
}

static void
tear_down (gpointer fixture G_GNUC_UNUSED, gconstpointer data G_GNUC_UNUSED)
{
  remove_files ();
  g_rmdir (directory);
  g_free (directory);
}

typedef struct
{
  const char *path;
  void (*run) (void);
  void (*run_with) (gconstpointer data);
  gconstpointer data;
} Case;

static void
run_case (gpointer fixture G_GNUC_UNUSED, gconstpointer data)
{
  const Case *test = data;
  test->run != NULL ? test->run () : test->run_with (test->data);
}

#define CASE(name)                                                                                 \
  {                                                                                                \
    "/ledger/" #name, .run = test_##name                                                           \
  }
#define CASE_WITH(name, file)                                                                      \
  {                                                                                                \
    "/ledger/" #name "/" file, NULL, test_##name, file                                             \
  }

int
main (int argc, char **argv)
{
  static const Case cases[] = {
    CASE (a_merged_segment_that_is_not_on_disk_is_gone),
    CASE (a_new_crc_takes_nothing_from_a_merge),
    CASE (a_scan_that_knew_the_row_replaces_it),
    CASE (our_own_backup_undoes_no_forget),
    CASE (a_later_backup_than_we_started_from_is_merged),
    CASE (the_newer_file_wins),
    CASE (files_of_two_ledgers_are_merged),
    CASE_WITH (no_bad_block_costs_a_size, DB),
    CASE_WITH (no_bad_block_costs_a_size, LOG),
    CASE_WITH (no_bad_block_costs_a_size, MIRROR),
    CASE_WITH (a_bad_block_in_the_only_file_costs_its_rows, DB),
    CASE_WITH (a_bad_block_in_the_only_file_costs_its_rows, MIRROR),
    CASE (a_mirror_that_is_cut_anywhere_is_no_damage),
    CASE (other_errors_set_nothing_aside),
    CASE (the_mirror_is_compacted),
    CASE (no_reader_makes_the_log_grow),
    CASE (an_unchanged_ledger_is_not_written),
    CASE (a_dropped_table_leaves_after_a_week),
    CASE (only_the_latest_changes_are_kept),
  };

  g_test_init (&argc, &argv, NULL);
  g_autoptr (GPtrArray) path_maps = g_ptr_array_new ();
  dirs = server_dirs_new ("/data", "server", "default", path_maps);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    g_test_add_vtable (cases[i].path, 0, &cases[i], set_up, run_case, tear_down);
  for (gsize i = 0; i < G_N_ELEMENTS (uninformed_scans); i++)
    {
      g_autofree char *path = g_strconcat ("/ledger/a_scan_that_knew_nothing_is_corrected/",
                                           uninformed_scans[i].name, NULL);
      g_test_add_data_func (path, &uninformed_scans[i], test_a_scan_that_knew_nothing_is_corrected);
    }
  return g_test_run ();
}
