#include "base/text.h"

typedef struct
{
  const char *name;
  const char *text;
} Case;

/* The names are short and consist of parts of escapes, so that many almost look like an escape. */
static char *
random_name (GRand *random)
{
  static const char *const pieces[] = { "\\", "x",    "\\x",  "5C",   "FF",       "ff", "C3",
                                        "7F", "\xff", "\xc3", "\xa9", "\xc2\x9b", "\t", "=" };
  GString *name = g_string_new (NULL);
  for (int n = g_rand_int_range (random, 0, 7); n > 0; n--)
    g_string_append (name, pieces[g_rand_int_range (random, 0, G_N_ELEMENTS (pieces))]);
  return g_string_free (name, false);
}

static void
test_repair (void)
{
  static const Case cases[] = {
    { "größe 😀 \xef\xbf\xbf", "größe 😀 \xef\xbf\xbf" },
    { "a\xff", "a\\xFF" },
    { "cut\xe2\x82", "cut\\xE2\\x82" },
    { "\xc0\xaf", "\\xC0\\xAF" },                   /* overlong */
    { "\xed\xa0\x80", "\\xED\\xA0\\x80" },          /* a surrogate */
    { "\xf4\x90\x80\x80", "\\xF4\\x90\\x80\\x80" }, /* past U+10FFFF */
    { "a\\xFF", "a\\x5CxFF" },
    { "a\\b\\x41\\xff\\x", "a\\b\\x41\\xff\\x" },
  };
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *text = text_repair (cases[i].name);
      g_assert_cmpstr (text, ==, cases[i].text);
    }
}

static void
test_repair_can_be_undone (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  for (int i = 0; i < 50000; i++)
    {
      g_autofree char *name = random_name (random);
      g_autofree char *text = text_repair (name);
      g_assert_true (g_utf8_validate (text, -1, NULL));
      text_restore (text);
      g_assert_cmpstr (text, ==, name);
    }
}

static void
test_terminal (void)
{
  g_autofree char *text = text_for_terminal ("größe \033[2J\n\x7f\xc2\x9b\xff");
  g_assert_cmpstr (text, ==, "größe \\x1B[2J\\x0A\\x7F\\xC2\\x9B\\xFF");
}

static void
test_cell (void)
{
  static const Case cases[] = {
    { NULL, "\\N" },
    { "", "" },
    { "\\N", "\\\\N" },
    { "a\tb\nc\rd\\e", "a\\tb\\nc\\rd\\\\e" },
    { "q\"uote größe", "q\"uote größe" },
    { "\033[2J\xc2\x9b", "\\x1B[2J\\xC2\\x9B" },
    { "a\xff", "a\\\\xFF" },
    { "k=v", "k=v" },
    { "=1+1", "\\=1+1" },
    { "+a", "\\+a" },
    { "-a", "\\-a" },
    { " =a", "\\ =a" },
    { "\"=a\"", "\\\"=a\"" },
    { "@SUM(A1)", "\\@SUM(A1)" },
    { "@timestamp", "@timestamp" },
  };
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GString) out = g_string_new (NULL);
      text_append_cell (out, cases[i].name);
      g_assert_cmpstr (out->str, ==, cases[i].text);
    }
}

static void
test_integer (void)
{
  static const gint64 values[] = { 0, 9, 10, -1, G_MAXINT64, G_MININT64 };
  for (guint i = 0; i < G_N_ELEMENTS (values); i++)
    {
      g_autoptr (GString) out = g_string_new (NULL);
      g_autofree char *expected = g_strdup_printf ("%" G_GINT64_FORMAT, values[i]);
      text_append_integer (out, values[i]);
      g_assert_cmpstr (out->str, ==, expected);
    }
}

static void
test_ratio (void)
{
  static const struct
  {
    gint64 dividend, divisor;
    const char *text;
  } cases[] = {
    { 550000, 30000, "18.33" }, { 0, 7, "0.00" },       { 1, 20, "0.05" },
    { 1005, 1000, "1.01" },     { 1999, 1000, "2.00" }, { G_MAXINT64, 1, "9223372036854775807.00" },
  };
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GString) out = g_string_new (NULL);
      text_append_ratio (out, cases[i].dividend, cases[i].divisor);
      g_assert_cmpstr (out->str, ==, cases[i].text);
    }
}

static void
test_integers (void)
{
  gint64 value;
  g_assert_true (text_to_integer ("-9223372036854775808", &value));
  g_assert_cmpint (value, ==, G_MININT64);
  g_assert_true (text_to_integer ("+007", &value));
  g_assert_cmpint (value, ==, 7);
  const char *others[] = { "", "-", " 1", "1 ", "0x1", "1.0", "9223372036854775808" };
  for (gsize i = 0; i < G_N_ELEMENTS (others); i++)
    g_assert_false (text_to_integer (others[i], &value));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/text/only-invalid-bytes-and-their-lookalikes-are-repaired", test_repair);
  g_test_add_func ("/text/repair-can-be-undone", test_repair_can_be_undone);
  g_test_add_func ("/text/terminal-sees-no-control-character", test_terminal);
  g_test_add_func ("/text/cell-stays-one-cell-of-text", test_cell);
  g_test_add_func ("/text/integer-is-exact", test_integer);
  g_test_add_func ("/text/ratio-rounds-half-up", test_ratio);
  g_test_add_func ("/text/integers", test_integers);
  return g_test_run ();
}
