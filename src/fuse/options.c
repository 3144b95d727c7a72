#include "options.h"

#include "base/error.h"

#include <grp.h>
#include <pwd.h>

/* Options that mount(8) and fstab pass along, and that mean nothing here. */
#define IGNORED_OPTIONS                                                                            \
  "^(x-.*|-netdev|a?sync|auto-unmount|comment|default-permissions|defaults|dirsync|exec|group"     \
  "|nofail|nonempty|owner|users|(no)?(auto|dev|lazytime|suid|user|(dir|rel|strict)?atime))$"

static bool
parse_number (const char *name, const char *value, guint base, guint64 most, gint64 *out,
              GError **error)
{
  guint64 number;
  if (!g_ascii_string_to_unsigned (value, base, 0, most, &number, NULL))
    return fail (error, SEGSTAT_ERROR_USAGE, "%s=%s: expected %s", name, value,
                 base == 8 ? "an octal mask, such as 027" : "a number or a known name");
  *out = number;
  return true;
}

static bool
set_override (AccessOverrides *overrides, const char *name, const char *value, GError **error)
{
  if (value == NULL)
    return fail (error, SEGSTAT_ERROR_USAGE, "%s needs a value", name);
  if (g_str_equal (name, "umask"))
    return parse_number (name, value, 8, 0777, &overrides->umask, error);

  bool is_user = g_str_equal (name, "uid");
  const struct passwd *user = is_user ? getpwnam (value) : NULL;
  const struct group *group = is_user ? NULL : getgrnam (value);
  gint64 *id = is_user ? &overrides->uid : &overrides->gid;
  if (user == NULL && group == NULL)
    return parse_number (name, value, 10, G_MAXUINT32 - 1, id, error);
  *id = is_user ? user->pw_uid : group->gr_gid;
  return true;
}

/* False if @name is no flag. */
static bool
set_flag (Options *options, const char *name)
{
  if (g_str_equal (name, "data"))
    options->data = true;
  else if (g_str_equal (name, "allow-other") || g_str_equal (name, "no-allow-other"))
    options->allow_other = g_str_equal (name, "allow-other");
  else if (g_str_equal (name, "debug"))
    options->debug = options->foreground = true;
  else if (g_str_equal (name, "foreground"))
    options->foreground = true;
  else if (g_str_equal (name, "noexec"))
    options->noexec = true;
  else if (g_str_equal (name, "ro") || g_str_equal (name, "read-only") || g_str_equal (name, "rw"))
    options->read_only = !g_str_equal (name, "rw");
  else
    return false;
  return true;
}

static bool
set_option (Options *options, const char *spelled, const char *value, GError **error)
{
  g_autofree char *name = g_strdelimit (g_ascii_strdown (spelled, -1), "_", '-');
  if (settings_has (name))
    return settings_set (options->settings, name, value, error);
  if (g_str_equal (name, "uid") || g_str_equal (name, "gid") || g_str_equal (name, "umask"))
    return set_override (&options->overrides, name, value, error);
  if (set_flag (options, name))
    return value == NULL || fail (error, SEGSTAT_ERROR_USAGE, "%s takes no value", spelled);
  if (options->unknown == NULL && !g_regex_match_simple (IGNORED_OPTIONS, name, G_REGEX_RAW, 0))
    options->unknown = intern (spelled);
  return true;
}

static gboolean
on_long_option (const char *option, const char *value, gpointer options, GError **error)
{
  if (!g_str_has_prefix (option, "--"))
    option = option[1] == 'd' ? "--debug" : option[1] == 'r' ? "--read-only" : "--foreground";
  return set_option (options, option + strlen ("--"), value, error);
}

/* As in libfuse, a backslash takes the next character, such as a comma in a path, literally. */
static gboolean
on_option_list (const char *option G_GNUC_UNUSED, const char *list, gpointer options,
                GError **error)
{
  g_autoptr (GString) item = g_string_new (NULL);
  for (const char *at = list;; at++)
    {
      if (*at != ',' && *at != '\0')
        {
          g_string_append_c (item, *at == '\\' && at[1] != '\0' ? *++at : *at);
          continue;
        }

      g_auto (GStrv) parts = g_strsplit (item->str, "=", 2);
      if (parts[0] != NULL && *g_strstrip (parts[0]) != '\0'
          && !set_option (options, parts[0], parts[1], error))
        return false;
      if (*at == '\0')
        return true;
      g_string_truncate (item, 0);
    }
}

static GOptionContext *
new_context (Options *options, gboolean *sloppy)
{
  /* Values are declared as file names, so that GOption does not convert them from the locale. */
  const int text = G_OPTION_FLAG_FILENAME, flag = G_OPTION_FLAG_NO_ARG;
  const GOptionArg call = G_OPTION_ARG_CALLBACK, none = G_OPTION_ARG_NONE;
  static gboolean ignored;
  const GOptionEntry entries[] = {
    { "foreground", 'f', flag, call, on_long_option, "Stay in the foreground", NULL },
    { "options", 'o', text, call, on_option_list, "Any of these options, as in fstab",
      "NAME[=VALUE],..." },
    { "data", 0, flag, call, on_long_option, "Show DATA_DIR too, read-only, at MOUNTPOINT", NULL },
    { "allow-other", 0, flag, call, on_long_option,
      "Let other users in (default: if root mounts in place)", NULL },
    { "no-allow-other", 0, flag, call, on_long_option, "Keep other users out", NULL },
    { "uid", 0, text, call, on_long_option, "The tree's owner (default: DATA_DIR's)", "USER" },
    { "gid", 0, text, call, on_long_option, "The tree's group (default: DATA_DIR's)", "GROUP" },
    { "umask", 0, text, call, on_long_option, "The permissions that the tree lacks", "OCTAL" },
    { "read-only", 'r', flag, call, on_long_option, "Refuse chown and chmod too, for faster reads",
      NULL },
    { "debug", 'd', flag, call, on_long_option, "Print each request; implies -f", NULL },
    { "version", 'V', 0, none, &options->version, "Print the version", NULL },
    { "sloppy", 's', G_OPTION_FLAG_HIDDEN, none, sloppy, NULL, NULL },
    { "no-mtab", 'n', G_OPTION_FLAG_HIDDEN, none, &ignored, NULL, NULL },
    { "verbose", 'v', G_OPTION_FLAG_HIDDEN, none, &ignored, NULL, NULL },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->directories, NULL, NULL },
    G_OPTION_ENTRY_NULL,
  };
  GOptionGroup *main_group = g_option_group_new (NULL, NULL, NULL, options, NULL);
  g_option_group_add_entries (main_group, entries);

  GOptionContext *context = g_option_context_new ("DATA_DIR [MOUNTPOINT]");
  g_option_context_set_summary (
      context, "Mount the sizes of an Apache Pinot server's tables, columns and indexes as files.\n"
               "They appear in DATA_DIR/tables, or in MOUNTPOINT/tables.");
  g_option_context_set_description (
      context, "To unmount: fusermount3 -u DATA_DIR/tables, or fusermount3 -u MOUNTPOINT.");
  g_option_context_set_main_group (context, main_group);
  g_option_context_add_group (context, settings_option_group (options->settings));
  return context;
}

bool
options_parse (Options *options, char **argv, GError **error)
{
  *options =
      (Options){ .settings = settings_new (), .overrides = { -1, -1, -1 }, .allow_other = -1 };
  gboolean sloppy = false;
  g_auto (GStrv) words = g_strdupv (argv);
  g_autoptr (GOptionContext) context = new_context (options, &sloppy);
  g_autoptr (GError) cause = NULL;
  if (!g_option_context_parse_strv (context, &words, &cause))
    return fail (error, SEGSTAT_ERROR_USAGE, "%s", cause->message);
  if (options->unknown != NULL && !sloppy)
    return fail (error, SEGSTAT_ERROR_USAGE, "unknown option %s", options->unknown);
  if (options->directories == NULL)
    return options->version
           || fail (error, SEGSTAT_ERROR_USAGE, "a Pinot server's data directory is needed");
  return g_strv_length (options->directories) <= 2
         || fail (error, SEGSTAT_ERROR_USAGE, "unexpected argument %s", options->directories[2]);
}
