#include "metadata-reading.h"

static void
keep_name (PropertyKey *key, char *name, gpointer names)
{
  key->field = 1;
  key->target = g_string_chunk_insert (names, name);
}

static void
append_element (const char *element, gsize length, gpointer out)
{
  g_string_append_c (out, '[');
  for (gsize i = 0; i < length; i++)
    if (element[i] == '\0')
      g_string_append (out, "<NUL>");
    else
      g_string_append_c (out, element[i]);
  g_string_append_c (out, ']');
}

/* Returns "key[element][element];" for each property, followed by any error. */
static char *
parse (KeyTable *key_table, const char *text, gsize length)
{
  g_autofree char *padded = padded_copy (text, length);
  GString *out = g_string_new (NULL);
  PropertyReader reader = properties_open (key_table, padded, length);
  for (Property property; properties_next (&reader, &property); g_string_append_c (out, ';'))
    property_foreach_element (&property, append_element,
                              g_string_append (out, property.key->target));
  if (reader.error != NULL)
    g_string_append (out, reader.error->message);
  g_clear_error (&reader.error);
  return g_string_free (out, false);
}

typedef struct
{
  const char *name;
  const char *text;
  gsize length;
  const char *expected;
} Case;

#define CASE(name, text, expected)                                                                 \
  {                                                                                                \
    (name), (text), sizeof (text) - 1, (expected)                                                  \
  }

static const Case cases[] = {
  CASE ("lines/empty-file", "", ""),
  CASE ("lines/ends", "a = 1\nb = 2\rc = 3\r\nd = 4", "a[1];b[2];c[3];d[4];"),
  CASE ("lines/trimmed", "\0\x01 \ta = 1 \t\x1a\0\n", "a[1];"),
  CASE ("lines/skipped", "\n  \n# a = 1\n  ! b = 2\nc = 3 # kept\n", "c[3 # kept];"),
  CASE ("lines/byte-order-mark", "\xef\xbb\xbfx = 1\n", "x[1];"),
  CASE ("lines/version-header-is-a-comment", "# version = 2\na\\:b:c = 1\n", "a:b[c = 1];"),

  CASE ("continuation/value", "a = 1\\\n   2\\\r\n3\nb = 4\n", "a[123];b[4];"),
  CASE ("continuation/key", "a\\\n b = 1\n", "ab[1];"),
  CASE ("continuation/over-comments", "a = 1\\\n# no\n\n2\n", "a[12];"),
  CASE ("continuation/even-backslashes", "a = 1\\\\\nb = 2\n", "a[1\\];b[2];"),
  CASE ("continuation/three-backslashes", "a = 1\\\\\\\n2\n", "a[1\\2];"),
  CASE ("continuation/before-spaces", "a = 1\\  \n2\n", "a[12];"),
  CASE ("continuation/not-of-a-comment", "# a\\\nb = 2\n", "b[2];"),
  CASE ("continuation/cut-off", "a = 1\nb = 2\\\n", "a[1];"),

  CASE ("separator/kinds", "a=1\nb:2\nc 3\nd\t:\f4\ne  =  5\n", "a[1];b[2];c[3];d[4];e[5];"),
  CASE ("separator/only-one", "a = = 1\nb := 2\nc d = 3\n", "a[= 1];b[= 2];c[d = 3];"),
  CASE ("separator/empty-values", "a = \nb =\nc\n", "a[];b[];c[];"),
  CASE ("separator/key-that-starts-like-another", "a = 1\nab = 2\na = 3\n", "a[1];ab[2];a[3];"),

  CASE ("key/separators", "a\\ b\\:c\\=d\\\\ = 1\n", "a b:c=d\\[1];"),
  CASE ("key/controls", "\\t\\n\\r\\f\\b = 1\n", "\t\n\r\f\b[1];"),
  CASE ("key/other-backslashes-go", "\\a\\,\\#\\$ = 1\n", "a,#$[1];"),
  CASE ("key/three-spellings", "caf\\u00e9 = 1\ncaf\xc3\xa9 = 2\ncaf\xe9 = 3\n",
        "café[1];café[2];café[3];"),
  CASE ("key/bad-escape", "a = 1\r\n\r\n\\u00zz = 2\n",
        "a[1];line 3: a key has a malformed \\u escape"),
  CASE ("key/utf-16", "\xff\xfex\0 \0=\0 \0y\0",
        "line 1: a key holds a NUL byte: this is not text"),

  CASE ("value/escapes", "a = <\\t\\n\\r\\f\\b\\\\\\:\\=\\#\\!\\'\\\">\n",
        "a[<\t\n\r\f\b\\:=#!'\">];"),
  CASE ("value/other-backslashes-stay", "a = C:\\pinot\\ x\\$\n", "a[C:\\pinot\\ x\\$];"),
  CASE ("value/unicode", "a = caf\\u00E9 \\uD83D\\uDE00 \\uD83D\n", "a[café 😀 \xef\xbf\xbd];"),
  CASE ("value/nul", "a = \\u0000\nb = x\\u0000\\u0000y\n", "a[<NUL>];b[x<NUL><NUL>y];"),
  CASE ("value/bad-escape", "a = 1\rb = \\u12g4\nc = 3\n",
        "a[1];line 2: a value has a malformed \\u escape"),
  CASE ("value/escaped-backslash-before-u", "a = \\\\users\n", "a[\\users];"),
  CASE ("value/no-expansion", "a = ${b}\ninclude = other\n", "a[${b}];include[other];"),

  CASE ("list/trimmed", "a = x, y ,\tz,,\n", "a[x][y][z][][];"),
  CASE ("list/escaped-comma", "a = x\\,y,z\nb = x\\,y\n", "a[x,y][z];b[x,y];"),
  CASE ("list/backslashes-twice", "a = x\\\\\\\\,y\nb = x\\\\\\\\y\n", "a[x\\][y];b[x\\\\y];"),
  CASE ("list/comma-from-an-escape", "a = x\\u002Cy\n", "a[x][y];"),
  CASE ("list/repeated-key", "a = x\na = y\na = z\n", "a[x];a[y];a[z];"),
};

static void
test_case (gconstpointer data)
{
  const Case *example = data;
  g_autoptr (GStringChunk) names = g_string_chunk_new (64);
  g_autoptr (KeyTable) key_table = key_table_new (keep_name, names);
  /* The second time, its lines are predicted. */
  for (int pass = 0; pass < 2; pass++)
    {
      g_autofree char *result = parse (key_table, example->text, example->length);
      g_assert_cmpstr (result, ==, example->expected);
    }
}

static Property
value_of (const char *text)
{
  return (Property){ .value = text, .length = strlen (text) };
}

static void
test_numbers (void)
{
  static const struct
  {
    const char *text;
    gint64 number;
  } good[] = { { "0", 0 },
               { "007", 7 },
               { "-1", -1 },
               { "+5", 5 },
               { "3, 4", 3 },
               { "999999999999999999", 999999999999999999 },
               { "9223372036854775807", G_MAXINT64 },
               { "-9223372036854775808", G_MININT64 } };
  static const char *const bad[] = {
    "", "-", "1.0", "1e3", "1 2", "12a", "1\\u0000", "9223372036854775808", "18446744073709551617"
  };

  gint64 number;
  for (gsize i = 0; i < G_N_ELEMENTS (good); i++)
    {
      Property property = value_of (good[i].text);
      g_assert_true (property_number (&property, &number));
      g_assert_cmpint (number, ==, good[i].number);
    }
  for (gsize i = 0; i < G_N_ELEMENTS (bad); i++)
    {
      Property property = value_of (bad[i]);
      g_assert_false (property_number (&property, &number));
    }
}

static const char *
boolean_of (const char *text)
{
  Property property = value_of (text);
  bool value;
  return !property_boolean (&property, &value) ? "neither" : value ? "true" : "false";
}

static void
test_booleans (void)
{
  static const char *const words[][2] = {
    { "true", "true" },        { "TRUE", "true" },   { "yes", "true" },
    { "on", "true" },          { "false", "false" }, { "False", "false" },
    { "false,true", "false" }, { "n", "false" },     { "", "neither" },
    { "null", "neither" },     { "1", "neither" },   { "t\\u0000x", "neither" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    g_assert_cmpstr (boolean_of (words[i][0]), ==, words[i][1]);
}

static void
test_written_keys_read_back (void)
{
  static const char *const keys[] = { "plain", "a b:c=d\\", "tab\tline\n", "größe 😀", "$ts$DAY" };
  g_autoptr (GStringChunk) names = g_string_chunk_new (64);
  g_autoptr (KeyTable) key_table = key_table_new (keep_name, names);
  for (gsize i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      g_autoptr (GString) line = g_string_new (NULL);
      properties_append_key (line, keys[i]);
      g_string_append (line, " = 1\n");
      g_assert_true (g_str_is_ascii (line->str));

      g_autofree char *expected = g_strconcat (keys[i], "[1];", NULL);
      g_autofree char *result = parse (key_table, line->str, line->len);
      g_assert_cmpstr (result, ==, expected);
    }
}

/* Values are scanned eight bytes at a time. */
static void
test_every_byte_in_every_position (void)
{
  for (int byte = 0; byte < 256; byte++)
    for (int position = 0; position < 17; position++)
      {
        char text[20 + PROPERTIES_PADDING] = "]]]]]]]]  ~~[[!!xxxx";
        text[position] = byte;
        bool plain = byte >= ' ' && byte < 0x80 && byte != '\\' && byte != ',';
        g_assert_cmpint (properties_skip_plain (text) - text, ==, plain ? 20 : position);
      }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/properties/", cases[i].name, NULL);
      g_test_add_data_func (path, &cases[i], test_case);
    }
  g_test_add_func ("/properties/numbers", test_numbers);
  g_test_add_func ("/properties/booleans", test_booleans);
  g_test_add_func ("/properties/written-keys-read-back", test_written_keys_read_back);
  g_test_add_func ("/properties/every-byte-in-every-position", test_every_byte_in_every_position);
  return g_test_run ();
}
