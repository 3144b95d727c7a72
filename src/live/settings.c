#include "live/settings.h"

#include "base/error.h"
#include "base/path.h"
#include "scan/data-dir.h"
#include "scan/server-dirs.h"

/* This rate is low even for a hard disk. The string columns of a 100 GB server still take less than
 * an hour. */
#define DEFAULT_READ_RATE (16 << 20)
/* Each watch holds about a kilobyte of kernel memory. */
#define DEFAULT_MAX_WATCHES 8192
/* This takes about a thousandth of a core. */
#define DEFAULT_SWEEP_RATE 150

typedef bool (*Setter) (Settings *settings, const char *value, GError **error);

static bool
set_state (Settings *settings, const char *value, GError **error G_GNUC_UNUSED)
{
  g_free (settings->state_dir);
  settings->state_dir = path_normalize (value, NULL);
  settings->no_state = false;
  return true;
}

static bool
set_no_state (Settings *settings, const char *value G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
  g_clear_pointer (&settings->state_dir, g_free);
  settings->no_state = true;
  return true;
}

static bool
set_path_map (Settings *settings, const char *value, GError **error)
{
  PathMap *map = path_map_parse (value, error);
  if (map != NULL)
    g_ptr_array_add (settings->path_maps, map);
  return map != NULL;
}

static bool
set_compression (Settings *settings, const char *value, GError **error)
{
  for (CompressionMode mode = COMPRESSION_FULL; mode <= COMPRESSION_OFF; mode++)
    if (g_ascii_strcasecmp (value, compression_mode_name (mode)) == 0)
      {
        settings->compression = mode;
        return true;
      }
  return fail (error, SEGSTAT_ERROR_USAGE, "expected full, recorded or off");
}

static bool
set_read_rate (Settings *settings, const char *value, GError **error)
{
  g_autoptr (GRegex) pattern =
      g_regex_new ("^\\s*(\\d{1,15}(?:\\.\\d+)?)\\s*(?:([kmg])i?)?b?(?:/s)?\\s*$",
                   G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  if (!g_regex_match (pattern, value, 0, &match))
    return fail (error, SEGSTAT_ERROR_USAGE,
                 "expected bytes a second, such as 500000 or 16M, or 0 for no limit");

  g_autofree char *number = g_match_info_fetch (match, 1);
  g_autofree char *unit = g_match_info_fetch (match, 2);
  char letter = unit != NULL ? g_ascii_tolower (unit[0]) : 0;
  int shift = letter == 'k' ? 10 : letter == 'm' ? 20 : letter == 'g' ? 30 : 0;
  double rate = g_ascii_strtod (number, NULL) * (1 << shift);
  settings->read_rate = rate > 0 ? CLAMP (rate, 1, SIZE_LIMIT) : 0;
  return true;
}

static bool
set_server (Settings *settings, const char *value, GError **error G_GNUC_UNUSED)
{
  g_free (settings->server);
  settings->server = g_strdup (value);
  return true;
}

static bool
set_default_tier (Settings *settings, const char *value, GError **error G_GNUC_UNUSED)
{
  g_free (settings->default_tier);
  settings->default_tier = g_strdup (value);
  return true;
}

static bool
set_max_watches (Settings *settings, const char *value, GError **error)
{
  return g_ascii_string_to_signed (value, 10, 0, G_MAXINT32, &settings->max_watches, error);
}

static bool
set_sweep_rate (Settings *settings, const char *value, GError **error)
{
  return g_ascii_string_to_signed (value, 10, 1, G_MAXINT32, &settings->sweep_rate, error);
}

static const struct
{
  const char *name;
  const char *argument; /* NULL if it takes none */
  Setter set;
  const char *help;
} options[] = {
  { "state", "DIR", set_state, "Where the ledger lives (default: DATA_DIR/.segstat)" },
  { "no-state", NULL, set_no_state, "Use no ledger" },
  { "path-map", "FROM=TO", set_path_map, "Find Pinot's tier paths under FROM at TO; repeatable" },
  { "compression", "MODE", set_compression, "full (default), recorded (Pinot's keys only) or off" },
  { "read-rate", "BYTES", set_read_rate, "A daemon's index reads a second (default: 16M; 0: any)" },
  { "server", "NAME", set_server, "The server's name in the output (default: the host name)" },
  { "default-tier", "NAME", set_default_tier, "The tier of segments with no .tier file" },
  { "max-watches", "N", set_max_watches, "A daemon's inotify watches on segments (default: 8192)" },
  { "sweep-rate", "N", set_sweep_rate, "Segments that a daemon rechecks a second (default: 150)" },
};

static int
find_option (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (options); i++)
    if (g_str_equal (name, options[i].name))
      return i;
  return -1;
}

Settings *
settings_new (void)
{
  Settings *settings = g_new0 (Settings, 1);
  settings->path_maps = g_ptr_array_new_with_free_func ((GDestroyNotify)path_map_free);
  settings->read_rate = DEFAULT_READ_RATE;
  settings->default_tier = g_strdup ("default");
  settings->max_watches = DEFAULT_MAX_WATCHES;
  settings->sweep_rate = DEFAULT_SWEEP_RATE;
  return settings;
}

void
settings_free (Settings *settings)
{
  g_free (settings->state_dir);
  g_ptr_array_unref (settings->path_maps);
  g_free (settings->server);
  g_free (settings->default_tier);
  g_free (settings);
}

char *
settings_state_dir (const Settings *settings, const char *data_dir)
{
  if (settings->no_state)
    return NULL;
  return g_strdup (settings->state_dir) ?: g_build_filename (data_dir, STATE_DIR_NAME, NULL);
}

bool
settings_has (const char *name)
{
  return find_option (name) >= 0;
}

bool
settings_set (Settings *settings, const char *name, const char *value, GError **error)
{
  int i = find_option (name);
  if (i < 0)
    return fail (error, SEGSTAT_ERROR_USAGE, "unknown option %s", name);
  if (options[i].argument == NULL && value != NULL)
    return fail (error, SEGSTAT_ERROR_USAGE, "%s takes no value", name);
  if (options[i].argument != NULL && (value == NULL || *value == '\0'))
    return fail (error, SEGSTAT_ERROR_USAGE, "%s needs a value: %s=%s", name, name,
                 options[i].argument);

  g_autoptr (GError) cause = NULL;
  return options[i].set (settings, value, &cause)
         || fail (error, SEGSTAT_ERROR_USAGE, "%s=%s: %s", name, value, cause->message);
}

static gboolean
on_option (const char *option, const char *value, gpointer settings, GError **error)
{
  return settings_set (settings, option + strlen ("--"), value, error);
}

GOptionGroup *
settings_option_group (Settings *settings)
{
  GOptionEntry entries[G_N_ELEMENTS (options) + 1] = { 0 };
  for (gsize i = 0; i < G_N_ELEMENTS (options); i++)
    entries[i] = (GOptionEntry){
      .long_name = options[i].name,
      .flags = G_OPTION_FLAG_IN_MAIN
               | (options[i].argument != NULL ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG),
      .arg = G_OPTION_ARG_CALLBACK,
      .arg_data = on_option,
      .description = options[i].help,
      .arg_description = options[i].argument,
    };
  GOptionGroup *group = g_option_group_new (
      "data", "Reading a data directory:", "Show the options for data directories", settings, NULL);
  g_option_group_add_entries (group, entries);
  return group;
}
