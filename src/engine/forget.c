#include "engine/forget.h"

#include "base/error.h"
#include "model/table-name.h"
#include "scan/data-dir.h"
#include "segment/refresh.h"

#define DAEMON_PATIENCE_SECONDS 30

/* Seconds with nothing left to do, by which the tree shows all of it. */
#define SETTLED_TICKS 2

/* Returns: (transfer full) (nullable): @segment without the index, if it had it unseen. */
static Segment *
without_index (const Segment *segment, const ForgetRequest *request)
{
  g_autoptr (SegmentStats) stats = segment_stats_new ();
  segment_unpack (segment, stats);
  return refresh_forget (stats, request->column, request->id) ? segment_new (stats) : NULL;
}

/* Returns whether anything was left to do. */
static bool
forget_in_shelf (Tracker *tracker, const Shelf *shelf, const ForgetRequest *request)
{
  bool any = false;
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, shelf->slots);
  for (gpointer value; g_hash_table_iter_next (&iterator, NULL, &value);)
    {
      Slot *slot = value;
      g_autoptr (Segment) segment =
          slot->segment != NULL ? without_index (slot->segment, request) : NULL;
      any |= segment != NULL;
      if (segment == NULL || slot->busy || !tracker_may_change (tracker, slot))
        continue;
      /* The look that follows puts its problems right. */
      slot->stale_stat_cache = true;
      tracker_amend (tracker, slot, segment);
      tracker_touch (tracker, slot, 0);
    }
  return any;
}

void
forget_serve (Tracker *tracker, guint *progress)
{
  ForgetRequest request;
  if (!ledger_peek_request (tracker->context.ledger, &request))
    return;

  (*progress)++;
  for (guint i = 0; i < tracker->shelves->len; i++)
    {
      const Shelf *shelf = tracker->shelves->pdata[i];
      if (shelf->table != NULL && table_name_covers (request.table, shelf->table)
          && forget_in_shelf (tracker, shelf, &request))
        *progress = 0;
    }
  if (*progress >= SETTLED_TICKS && ledger_standing (tracker->context.ledger).trouble == NULL)
    {
      ledger_finish_request (tracker->context.ledger, &request);
      *progress = 0;
    }
}

typedef struct
{
  ForgetRequest request;
  GPtrArray *before; /* the segments that have the index unseen */
  guint n_segments;
} Search;

static void
consider (Segment *segment, StatCache *stat_cache, gpointer user_data)
{
  Search *search = user_data;
  g_clear_pointer (&stat_cache, stat_cache_unref);
  g_autoptr (Segment) after = without_index (segment, &search->request);
  search->n_segments++;
  if (after != NULL)
    g_ptr_array_add (search->before, segment);
  else
    segment_unref (segment);
}

static gboolean
forget_here (Ledger *ledger, const Search *search, GError **error)
{
  for (guint i = 0; i < search->before->len; i++)
    {
      const Segment *before = search->before->pdata[i];
      g_autoptr (Segment) after = without_index (before, &search->request);
      after->mtime = time (NULL);
      ledger_put (ledger, after, NULL);
      ledger_log_changes (ledger, before, after);
    }
  ledger_flush (ledger);
  const LedgerStanding state = ledger_standing (ledger);
  return state.trouble == NULL
         || fail (error, SEGSTAT_ERROR_FAILED, "cannot write the ledger %s: %s", state.path,
                  state.trouble);
}

static gboolean
ask_daemon (Ledger *ledger, ForgetRequest *request, GError **error)
{
  if (!ledger_send_request (ledger, request, error))
    {
      g_prefix_error (error, "cannot write the ledger %s: ", ledger_standing (ledger).path);
      return FALSE;
    }
  for (gint64 until_ns = clock_steady_ns () + DAEMON_PATIENCE_SECONDS * SECOND_NS;
       clock_steady_ns () < until_ns; g_usleep (50 * G_TIME_SPAN_MILLISECOND))
    {
      ForgetRequest oldest;
      if (!ledger_peek_request (ledger, &oldest) || oldest.number > request->number)
        return TRUE;
    }
  return fail (
      error, SEGSTAT_ERROR_FAILED,
      "the daemon has not answered in %d seconds; the request stays in the ledger until it does",
      DAEMON_PATIENCE_SECONDS);
}

gboolean
forget_index (const char *data_dir, const Settings *settings, const char *table, const char *column,
              const char *id, guint *out_segments, GError **error)
{
  g_autofree char *real = data_dir_check (data_dir, error);
  if (real == NULL)
    return FALSE;
  g_autofree char *state_dir = settings_state_dir (settings, real);
  g_autofree char *path =
      state_dir != NULL ? g_build_filename (state_dir, LEDGER_FILE, NULL) : NULL;
  if (path == NULL || !g_file_test (path, G_FILE_TEST_EXISTS))
    return fail (error, SEGSTAT_ERROR_FAILED, "there is no ledger%s%s; a daemon makes it",
                 path != NULL ? " at " : "", path ?: "");

  /* With no daemon running, the ledger may not have seen the index's bytes go. */
  Settings writing = *settings;
  writing.state_dir = state_dir;
  g_autoptr (Snapshot) present =
      survey_data_dir (real, &writing, NULL, &(Query){ .table = table }, NULL, NULL, error);
  if (present == NULL)
    return FALSE;

  g_autoptr (ServerDirs) dirs =
      server_dirs_new (real, "", settings->default_tier, settings->path_maps);
  g_autoptr (Ledger) ledger =
      ledger_open (state_dir, LEDGER_WRITE_IF_FREE, dirs, settings->compression, error);
  if (ledger == NULL)
    return FALSE;

  g_autoptr (GPtrArray) before = g_ptr_array_new_with_free_func ((GDestroyNotify)segment_unref);
  Search search = { { 0, table, column, id }, before, 0 };
  ledger_load_segments (ledger, table, NULL, consider, &search);
  const LedgerStanding state = ledger_standing (ledger);
  if (state.trouble != NULL)
    return fail (error, SEGSTAT_ERROR_FAILED, "cannot use the ledger %s: %s", path, state.trouble);
  if (search.n_segments == 0)
    return fail (error, SEGSTAT_ERROR_FAILED, "the ledger %s has no segment of table %s", path,
                 table);

  *out_segments = before->len;
  return before->len == 0
         || (state.writer ? forget_here (ledger, &search, error)
                          : ask_daemon (ledger, &search.request, error));
}
