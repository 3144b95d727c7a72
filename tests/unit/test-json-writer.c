#include "base/json-writer.h"

#include <json-glib/json-glib.h>
#include <math.h>

static void
write_sample (JsonWriter *json)
{
  json_open_object (json, NULL);
  json_open_row_array (json, "servers");
  json_put_string (json, NULL, "a");
  json_put_string (json, NULL, NULL);
  json_close_array (json);
  json_open_array (json, "rows");
  json_open_row (json, NULL);
  json_put_key (json, "q\"");
  json_open_array (json, NULL);
  json_put_integer (json, NULL, -1);
  json_close_array (json);
  json_put_bool (json, "b", true);
  json_close_object (json);
  json_open_row (json, NULL);
  json_close_object (json);
  json_close_array (json);
  json_put_key (json, "none");
  json_open_object (json, NULL);
  json_close_object (json);
  json_close_object (json);
}

static void
test_indented (void)
{
  g_autoptr (GString) out = g_string_new (NULL);
  JsonWriter json = json_writer (out, JSON_INDENTED);
  write_sample (&json);
  g_assert_cmpstr (out->str, ==,
                   "{\n"
                   "  \"servers\": [\"a\", null],\n"
                   "  \"rows\": [\n"
                   "    {\"q\\\"\": [-1], \"b\": true},\n"
                   "    {}\n"
                   "  ],\n"
                   "  \"none\": {}\n"
                   "}\n");
}

static void
test_lines (void)
{
#define LINE "{\"servers\":[\"a\",null],\"rows\":[{\"q\\\"\":[-1],\"b\":true},{}],\"none\":{}}\n"
  g_autoptr (GString) out = g_string_new (NULL);
  JsonWriter json = json_writer (out, JSON_LINES);
  write_sample (&json);
  write_sample (&json);
  g_assert_cmpstr (out->str, ==, LINE LINE);
}

static void
test_unknown (void)
{
  g_autoptr (GString) out = g_string_new (NULL);
  JsonWriter json = json_writer (out, JSON_LINES);
  json_open_array (&json, NULL);
  json_put_size (&json, NULL, 0);
  json_put_size (&json, NULL, UNKNOWN);
  json_put_size (&json, NULL, (Sum)G_MAXINT64 + 1);
  json_put_ratio (&json, NULL, 5, 0);
  json_put_ratio (&json, NULL, UNKNOWN, 5);
  json_put_ratio (&json, NULL, 5, UNKNOWN);
  json_put_double (&json, NULL, NAN);
  json_put_double (&json, NULL, INFINITY);
  json_close_array (&json);
  g_assert_cmpstr (out->str, ==, "[0,null,null,null,null,null,null,null]\n");
}

static void
test_double (void)
{
  static const struct
  {
    double value;
    const char *text;
  } cases[] = {
    { 4, "4.0" },
    { 0.1, "0.1" },
    { 20.0 / 3, "6.666666666666667" },
    { 10.0 / 3, "3.3333333333333335" },
    { -2147483648.0, "-2147483648.0" },
    { 1e21, "1e+21" },
  };
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GString) out = g_string_new (NULL);
      json_put_double (&(JsonWriter){ .out = out }, NULL, cases[i].value);
      g_assert_cmpstr (out->str, ==, cases[i].text);
    }
}

static void
assert_reads_back (const char *name)
{
  g_autoptr (GString) out = g_string_new (NULL);
  JsonWriter json = json_writer (out, JSON_LINES);
  json_open_array (&json, NULL);
  json_put_string (&json, NULL, name);
  json_close_array (&json);

  g_assert_true (g_utf8_validate (out->str, -1, NULL));
  for (const char *p = out->str; p < out->str + out->len - 1; p = g_utf8_next_char (p))
    g_assert_false (g_unichar_iscntrl (g_utf8_get_char (p)));

  g_autoptr (JsonNode) root = json_from_string (out->str, NULL);
  g_assert_nonnull (root);
  g_autofree char *text = g_strdup (json_array_get_string_element (json_node_get_array (root), 0));
  text_restore (text);
  g_assert_cmpstr (text, ==, name);
}

static void
test_any_name (void)
{
  for (int byte = 1; byte < 256; byte++)
    {
      assert_reads_back ((char[]){ 'a', (char)byte, 'z', '\0' });
      assert_reads_back ((char[]){ '\xc2', (char)byte, '\0' });
      assert_reads_back ((char[]){ '\\', 'x', (char)byte, 'F', '\0' });
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/json-writer/rows-stay-on-one-line", test_indented);
  g_test_add_func ("/json-writer/lines-hold-one-value-each", test_lines);
  g_test_add_func ("/json-writer/unknown-is-null", test_unknown);
  g_test_add_func ("/json-writer/any-name-reads-back-and-is-safe-on-a-terminal", test_any_name);
  g_test_add_func ("/json-writer/double-has-the-fewest-digits", test_double);
  return g_test_run ();
}
