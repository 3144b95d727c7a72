#include "scan/sighting.h"

#include "base/clock.h"
#include "base/error.h"
#include "format/tier-file.h"
#include "scan/copy.h"

#include <sys/stat.h>

#define STUCK_AGE_NS (600 * SECOND_NS)

typedef struct
{
  Scanner *scanner;
  const Target *target;
  Sighting *sighting;
  bool probing; /* looking for every part, not only those that were listed */
  Top *parts[MAX_PLACES][N_PARTS];
  Presence closed; /* the places that the gate closed */
  int home;        /* the place where Pinot keeps the segment, or -1 if that cannot be told */
  Tier tier;       /* of that place */
  const char *mark;
} Search;

/* In the order of a reload's first steps, so that one of the two is seen. */
static void
walk_place (Search *search, guint place, Presence wanted)
{
  Scanner *scanner = search->scanner;
  if (!(wanted & presence_in_place (place)))
    return;
  if (!search->target->gate (scanner->places.roots[place], search->target->user_data))
    {
      search->closed |= presence_in_place (place);
      return;
    }

  for (Part part = 0; part < (scanner->table != NULL ? N_PARTS : PART_BACKUP); part++)
    {
      Top *top = wanted & presence_bit (place, part)
                     ? walk_add (scanner->walk, scanner->dirs, &scanner->places, place,
                                 scanner->table, scanner->name, part)
                     : NULL;
      if (top == NULL)
        continue;
      search->sighting->presence |= presence_bit (place, part);
      search->parts[place][part] = top->same_as < 0 ? top : &scanner->walk->tops[top->same_as];
      if (errno_is_transient (walk_top_entry (scanner->walk, top)->error))
        scanner->transient_error = walk_top_entry (scanner->walk, top)->error;
    }
}

static bool
enter_place (Search *search, guint place)
{
  return !(search->closed & presence_in_place (place))
         && search->target->gate (search->scanner->places.roots[place], search->target->user_data);
}

static void
check_tier_directory (Search *search)
{
  Scanner *scanner = search->scanner;
  Top *const *parts = search->parts[search->home];
  const char *root = scanner->places.roots[search->home];
  if (parts[PART_COPY] == NULL && parts[PART_BACKUP] == NULL)
    {
      /* An unmounted disk leaves its mount point behind, but Pinot never removes a table. */
      g_autofree char *path = g_build_filename (root, scanner->table, NULL);
      search->mark = "its .tier file names a directory that is missing";
      if (!g_file_test (path, G_FILE_TEST_IS_DIR))
        {
          segment_stats_add_problem (scanner->stats, PROBLEM_TIER_UNREACHABLE, path, UNKNOWN,
                                     "the directory of tier %s is missing: mount its disk, or give "
                                     "path-map if Pinot sees it under another path",
                                     search->tier.name);
          return;
        }
    }
  search->sighting->tier_root = search->tier.spelled;
  server_dirs_note_tier (scanner->dirs, root, search->tier);
}

static gboolean
follow_tier_file (Search *search, const Top *file, GError **error)
{
  Scanner *scanner = search->scanner;
  g_autofree char *name = NULL;
  g_autofree char *spelled = NULL;
  if (!scanner_read (scanner, file, walk_top_entry (scanner->walk, file), TIER_FILE_MAX_BYTES,
                     error))
    return FALSE;
  if (scanner->text->len == 0)
    {
      search->mark = "its .tier file is empty";
      return TRUE;
    }
  if (!tier_file_read ((guint8 *)scanner->text->str, scanner->text->len, scanner->table,
                       scanner->name, &name, &spelled, error))
    return FALSE;

  guint known_places = scanner->places.n;
  search->tier = (Tier){ intern (name), intern (spelled) };
  search->home = places_add (&scanner->places, server_dirs_root (scanner->dirs, spelled));
  if (search->home < 0)
    return fail (error, SEGSTAT_ERROR_LIMIT, "its table has more than %d tier directories",
                 MAX_PLACES - 1);
  if (scanner->places.n > known_places)
    walk_place (search, search->home, G_MAXUINT64);
  if (enter_place (search, search->home))
    check_tier_directory (search);
  else
    search->closed |= presence_in_place (search->home);
  return TRUE;
}

static void
find_home (Search *search)
{
  Scanner *scanner = search->scanner;
  const Top *file = search->parts[0][PART_TIER_FILE];
  search->tier = (Tier){ scanner->dirs->default_tier, NULL };
  if (file == NULL || !enter_place (search, 0))
    return;

  g_autoptr (GError) error = NULL;
  search->home = -1;
  if (!follow_tier_file (search, file, &error))
    {
      scanner_blame (scanner, file, walk_top_entry (scanner->walk, file), error);
      search->mark = "its .tier file cannot be followed";
    }
  search->sighting->astray = scanner->stats->problems->len > 0;
}

/* What cannot be entered is taken for a segment, so that the failure is not hidden. */
static bool
is_copy (const Search *search, const Top *top)
{
  if (top == NULL)
    return false;
  const Walk *walk = search->scanner->walk;
  const Entry *entry = walk_top_entry (walk, top);
  if (walk_is_segment (walk, top))
    return true;
  const Entry *v3 = walk_find_child (walk, entry, V3_DIRECTORY);
  return entry->directory && entry->error != 0
         && (top->fd < 0 || entry->end == top->entry + 1 || (v3 != NULL && v3->error != 0))
         && !name_is_work_area (search->scanner->name)
         && !g_str_equal (search->scanner->name, "lost+found");
}

/* The first place with a copy as @part, looking at home first; or -1. */
static int
find_copy (const Search *search, Part part)
{
  if (search->home >= 0 && is_copy (search, search->parts[search->home][part]))
    return search->home;
  for (guint place = 0; place < search->scanner->places.n; place++)
    if (is_copy (search, search->parts[place][part]))
      return place;
  return -1;
}

/* The place of the copy to read, or -1. */
static int
choose_copy (Search *search)
{
  int place = find_copy (search, PART_BACKUP);
  if ((search->sighting->from_backup = place >= 0))
    return place;

  place = find_copy (search, PART_COPY);
  bool tracked = search->parts[0][PART_TIER_FILE] != NULL;
  if (place > 0 && !tracked)
    {
      /* Between a move and its .tier file; otherwise a copy that Pinot has forgotten. */
      search->mark = "it is in a tier's directory but has no .tier file";
      return -1;
    }
  if (place != search->home && search->mark == NULL)
    search->mark = place < 0 ? "it has no metadata" : "it is not where its .tier file says";
  return place;
}

static void
set_tier (const Search *search, int place)
{
  Scanner *scanner = search->scanner;
  const SegmentInfo *last = search->target->last;
  Tier tier = search->tier;
  if (place >= 0 && (place != search->home || search->sighting->from_backup))
    {
      /* A reload rewrites the .tier file before its backup goes. */
      const char *root = scanner->places.roots[place];
      if (last != NULL
          && root
                 == (last->tier_root != NULL ? server_dirs_root (scanner->dirs, last->tier_root)
                                             : scanner->dirs->data_dir))
        tier = (Tier){ last->tier, last->tier_root };
      else if (place != search->home)
        tier = server_dirs_guess_tier (scanner->dirs, root);
    }
  scanner->stats->info.tier = tier.name;
  scanner->stats->info.tier_root = tier.spelled;
}

static void
charge_the_rest (Search *search)
{
  Scanner *scanner = search->scanner;
  Walk *walk = scanner->walk;
  for (Top *top = walk->tops; top < walk->tops + walk->n_tops; top++)
    {
      const Entry *entry = walk_top_entry (walk, top);
      if (top == scanner->copy || top->same_as >= 0)
        continue;
      if (top->part == PART_TIER_FILE)
        walk_charge (top, entry, top->place == 0 ? BUCKET_SEGMENT_METADATA : BUCKET_OTHER);
      else if (top->part != PART_COPY || search->sighting->from_backup)
        {
          walk_charge (top, entry, BUCKET_RELOADING);
          if (!search->sighting->from_backup && entry->modified_ns != G_MININT64)
            scanner_report (scanner, PROBLEM_LEFTOVER, top, entry,
                            MAX (entry->modified_ns, entry->directory_modified_ns), LEFTOVER_AGE_NS,
                            "the old copy of a reloaded segment");
        }
      else if (scanner->copy != NULL && walk_is_segment (walk, top))
        {
          walk_charge (top, entry, BUCKET_LEFTOVERS);
          scanner_report (scanner, PROBLEM_DUPLICATE, top, entry, 0, 0,
                          search->mark = "it has a second copy in another tier's directory");
        }
      else
        work_area_charge (scanner, top);
    }
}

/* A rename leaves no mtime on what was renamed, but does on its directory. */
static gint64
time_of_rename (const Search *search, const Top *top)
{
  const Scanner *scanner = search->scanner;
  g_autofree char *path =
      g_build_filename (scanner->places.roots[top->place], scanner->table, NULL);
  struct stat status;
  gint64 changed_ns = walk_top_entry (scanner->walk, top)->changed_ns;
  return stat (path, &status) == 0 ? MIN (changed_ns, timespec_ns (status.st_mtim)) : changed_ns;
}

static void
report_if_stuck (const Search *search)
{
  Scanner *scanner = search->scanner;
  const Walk *walk = scanner->walk;
  const Top *top = scanner->copy ?: walk->tops;
  bool from_backup = search->sighting->from_backup;
  gint64 touched_ns = G_MININT64;
  if (from_backup && search->parts[top->place][PART_COPY] == NULL)
    touched_ns = time_of_rename (search, top);
  for (guint i = 0; i < walk->n_tops; i++)
    {
      const Entry *entry = walk_top_entry (walk, &walk->tops[i]);
      touched_ns = MAX (touched_ns, MAX (entry->modified_ns, entry->directory_modified_ns));
    }

  g_autofree char *detail =
      g_strconcat ("unsettled for ten minutes: ",
                   from_backup ? "a reload's backup is still there" : search->mark, NULL);
  scanner_report (scanner, PROBLEM_STUCK, top, walk_top_entry (walk, top), touched_ns, STUCK_AGE_NS,
                  detail);
}

static void
note_change (Search *search, const Top *top)
{
  if (top != NULL)
    search->sighting->changed_ns =
        MAX (search->sighting->changed_ns, walk_top_entry (search->scanner->walk, top)->changed_ns);
}

/* FALSE if the listing turned out to be out of date. */
static bool
find_segment (Search *search)
{
  Scanner *scanner = search->scanner;
  Sighting *sighting = search->sighting;
  find_home (search);
  int place = choose_copy (search);
  Top *copy =
      place >= 0 ? search->parts[place][sighting->from_backup ? PART_BACKUP : PART_COPY] : NULL;
  note_change (search, copy);
  if (!sighting->from_backup)
    note_change (search, search->parts[0][PART_TIER_FILE]);
  if (!search->probing && sighting->changed_ns >= search->target->listed_ns)
    return false;

  set_tier (search, place);
  bool remains = false;
  for (guint i = 0; i < scanner->places.n; i++)
    remains |= search->parts[i][PART_COPY] != NULL || search->parts[i][PART_BACKUP] != NULL;
  if (copy != NULL && !enter_place (search, place))
    search->closed |= presence_in_place (place);
  else if (copy != NULL)
    sighting->sight = copy_read (scanner, copy) ? SIGHT_COPY : SIGHT_HIDDEN;
  else if (search->parts[0][PART_TIER_FILE] != NULL || (remains && search->target->last != NULL))
    sighting->sight = SIGHT_HIDDEN;
  return true;
}

static bool
search_name (Scanner *scanner, const Target *target, bool probing, Sighting *sighting)
{
  Search search = {
    .scanner = scanner, .target = target, .sighting = sighting, .probing = probing
  };
  *sighting = (Sighting){ .changed_ns = G_MININT64 };
  scanner_begin (scanner, target->table, target->name, &target->places);
  for (guint place = 0; place < target->places.n; place++)
    walk_place (&search, place, probing ? G_MAXUINT64 : target->presence);
  if (!probing && (sighting->presence | (search.closed & target->presence)) != target->presence)
    return false;
  if (target->table != NULL && !find_segment (&search))
    return false;

  if (search.closed
      & (target->presence | sighting->presence | presence_in_place (MAX (search.home, 0))))
    {
      sighting->sight = SIGHT_BLOCKED;
      return true;
    }

  if (sighting->from_backup)
    search.mark = NULL;
  if (sighting->sight == SIGHT_COPY && scanner->observation.mark != NULL)
    search.mark = scanner->observation.mark;
  charge_the_rest (&search);
  sighting->unsettled = search.mark != NULL && sighting->sight != SIGHT_NO_SEGMENT;
  if ((sighting->unsettled || sighting->from_backup) && !sighting->astray)
    report_if_stuck (&search);
  scanner->moved |= sighting->changed_ns >= scanner->started_ns
                    && sighting->changed_ns <= g_get_real_time () * 1000;
  return true;
}

void
sighting_take (Scanner *scanner, const Target *target, Sighting *out)
{
  if (target->listed_ns == 0 || !search_name (scanner, target, false, out))
    search_name (scanner, target, true, out);
  if (out->sight == SIGHT_BLOCKED || out->presence == 0)
    return;

  StatCache *stat_cache = out->stat_cache =
      stat_cache_of_walk (scanner->walk, scanner->dirs, &scanner->places, target->table,
                          target->name, scanner->started_ns);
  /* A missing directory can come back, and an I/O error pass, with no change to what was seen. */
  bool may_mend = out->astray || (out->sight == SIGHT_HIDDEN && scanner->copy == NULL);
  for (guint i = 0; i < scanner->stats->problems->len; i++)
    may_mend |= ((Problem *)scanner->stats->problems->pdata[i])->kind == PROBLEM_UNREADABLE;
  stat_cache->expires_ns = may_mend ? 0 : MIN (stat_cache->expires_ns, scanner->expires_ns);
  if (scanner->problems->len > 0)
    problem_array_extend (stat_cache->problems = problem_array_new (), scanner->problems);
}
