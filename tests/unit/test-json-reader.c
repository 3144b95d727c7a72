#include "../../src/source/json-reader.h"

#include "base/error.h"

#define IF_NULL (-7)

static void
begin (JsonReader *json, const char *text)
{
  g_autofree char *shown = g_strescape (text, NULL);
  g_test_message ("%.80s", shown);
  json_reader_begin (json, text, strlen (text));
}

static void
assert_done (JsonReader *json)
{
  g_assert_cmpstr (json->error, ==, NULL);
  g_assert_false (json_reader_more (json));
}

static void
test_members_and_elements (void)
{
  g_auto (JsonReader) json = { 0 };
  begin (&json, " {\"ti\\u0065r\" :\"hot\",\r\n\t\"tiers\":[ true , false ],\"none\":{}} ");
  g_autoptr (GString) seen = g_string_new (NULL);
  for (json_enter_object (&json); json_next_member (&json);)
    if (json_key_is (&json, "tier"))
      g_string_append (seen, json_read_string (&json));
    else if (json_key_is (&json, "tiers"))
      for (json_enter_array (&json); json_next_element (&json);)
        g_string_append_c (seen, json_read_bool (&json) ? '1' : '0');
    else
      json_skip (&json);
  g_assert_cmpstr (seen->str, ==, "hot10");
  assert_done (&json);
}

static void
test_strings (void)
{
  static const char *const cases[][2] = {
    { "null", NULL },
    { "\"\"", "" },
    { "\"größe\"", "größe" },
    { "\"\\u0064efault\"", "default" },
    { "\"\\\"\\\\\\/\\b\\f\\n\\r\\t\"", "\"\\/\b\f\n\r\t" },
    { "\"\\ud83d\\uDE00\"", "😀" },
    { "\"bad\\\\xFF\"", "bad\xff" }, /* as text_repair() writes that byte */
  };
  g_auto (JsonReader) json = { 0 };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      begin (&json, cases[i][0]);
      const char *text = json_read_string (&json);
      g_assert_cmpstr (text, ==, cases[i][1]);
      assert_done (&json);
    }
}

static void
test_integers_in_any_notation (void)
{
  static const struct
  {
    const char *text;
    gint64 value;
  } cases[] = {
    { "null", IF_NULL },
    { "-0", 0 },
    { "-12", -12 },
    { "100.0", 100 },
    { "1.0e2", 100 },
    { "1500E-2", 15 },
    { "999999999999999999", 999999999999999999 },
    { "9223372036854775806", G_MAXINT64 - 1 },
    { "-9223372036854775808", G_MININT64 },
    { "9223372036854776000", G_MAXINT64 }, /* as jq rounds it */
  };
  g_auto (JsonReader) json = { 0 };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      begin (&json, cases[i].text);
      gint64 value = json_read_integer (&json, G_MININT64, G_MAXINT64, IF_NULL);
      g_assert_cmpint (value, ==, cases[i].value);
      assert_done (&json);
    }
}

static void
test_bad_integers_name_their_member (void)
{
  static const char range[] = "size is not a whole number from 0 to 10";
  static const char type[] = "expected a number after \"size\"";
  static const char *const cases[][2] = {
    { "-1", range },    { "11", range },   { "1.5", range }, { "18446744073709551616", range },
    { "1e999", range }, { "\"1\"", type }, { "true", type }, { "1.", type },
    { "+1", type },     { "1e", type },    { "NaN", type },
  };
  g_auto (JsonReader) json = { 0 };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *text = g_strdup_printf ("{\"size\":%s}", cases[i][0]);
      begin (&json, text);
      json_enter_object (&json);
      json_next_member (&json);
      gint64 value = json_read_integer (&json, 0, 10, IF_NULL);
      g_assert_cmpint (value, ==, IF_NULL);
      g_assert_cmpstr (json.error, ==, cases[i][1]);
    }
}

static void
test_bad_syntax (void)
{
  static const char escape[] = "a string has a bad escape or a control character";
  static const char *const cases[][2] = {
    { "[1,]", "expected a value" },
    { "[1 2]", "expected a comma or a closing bracket" },
    { "[01]", "expected a comma or a closing bracket" },
    { "[1}", "expected a comma or a closing bracket" },
    { "{a:1}", "expected a member's name" },
    { "{\"a\":1,}", "expected a member's name after \"a\"" },
    { "{\"a\" 1}", "expected a colon after \"a\"" },
    { "\"a\\u0000b\"", escape },
    { "\"\\ud83d\"", escape },
    { "\"\\u12\"", escape },
    { "\"\\q\"", escape },
    { "\"a\nb\"", escape },
    { "\"\xff\"", "a string is not UTF-8" },
  };
  g_auto (JsonReader) json = { 0 };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      begin (&json, cases[i][0]);
      json_skip (&json);
      g_assert_cmpstr (json.error, ==, cases[i][1]);
    }
}

static void
test_every_prefix_is_refused (void)
{
  static const char whole[] =
      "{\"a\":[{\"b\":-1.5e+300},null,true,\"\\ud83d\\ude00 é\"],\"c\":\"\"}";
  g_auto (JsonReader) json = { 0 };
  for (gsize length = 0; length <= strlen (whole); length++)
    {
      g_autofree char *text = g_strndup (whole, length);
      begin (&json, text);
      json_skip (&json);
      g_assert_true ((json.error == NULL) == (length == strlen (whole)));
    }
}

static void
test_nesting_is_limited (void)
{
  g_auto (JsonReader) json = { 0 };
  const gsize depths[] = { JSON_MAX_DEPTH, JSON_MAX_DEPTH + 1, 100000 };
  for (gsize i = 0; i < G_N_ELEMENTS (depths); i++)
    {
      g_autofree char *text = g_strnfill (2 * depths[i], ']');
      begin (&json, memset (text, '[', depths[i]));
      json_skip (&json);
      g_assert_cmpstr (json.error, ==, i == 0 ? NULL : "the JSON is nested more than 64 deep");
    }
}

static void
test_values_may_follow_each_other (void)
{
  g_auto (JsonReader) json = { 0 };
  begin (&json, "\xEF\xBB\xBF{}\r\xEF\xBB\xBF[1]{} \n");
  int count = 0;
  for (; json_reader_more (&json); json_skip (&json))
    count++;
  g_assert_cmpint (count, ==, 3);
  assert_done (&json);
}

static void
test_the_first_error_stays (void)
{
  static const char text[] = "[1,\"a\",\"b\"]";
  g_auto (JsonReader) json = { 0 };
  begin (&json, text);
  int count = 0;
  for (json_enter_array (&json); json_next_element (&json); json_read_string (&json))
    count++;
  json_reader_fail (&json, "a later error");
  g_assert_cmpint (count, ==, 1);
  g_assert_true (json.error_at == text + 1);

  g_autoptr (GError) error = NULL;
  g_assert_false (json_reader_check (&json, &error));
  g_assert_error (error, SEGSTAT_ERROR, SEGSTAT_ERROR_MALFORMED);
  g_assert_cmpstr (error->message, ==, "expected a string");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/json-reader/members-and-elements", test_members_and_elements);
  g_test_add_func ("/json-reader/strings", test_strings);
  g_test_add_func ("/json-reader/integers-in-any-notation", test_integers_in_any_notation);
  g_test_add_func ("/json-reader/bad-integers-name-their-member",
                   test_bad_integers_name_their_member);
  g_test_add_func ("/json-reader/bad-syntax", test_bad_syntax);
  g_test_add_func ("/json-reader/every-prefix-is-refused", test_every_prefix_is_refused);
  g_test_add_func ("/json-reader/nesting-is-limited", test_nesting_is_limited);
  g_test_add_func ("/json-reader/values-may-follow-each-other", test_values_may_follow_each_other);
  g_test_add_func ("/json-reader/the-first-error-stays", test_the_first_error_stays);
  return g_test_run ();
}
