#include "line-writer.h"

static int
cells_at (const char *text)
{
  gunichar character = g_utf8_get_char (text);
  /* Variation selector 16 may turn the narrow symbol before it into a wide emoji. */
  if (character == 0xFE0F)
    return 1;
  return g_unichar_iszerowidth (character) ? 0 : g_unichar_iswide (character) ? 2 : 1;
}

int
text_width (const char *text)
{
  int width = 0;
  for (const char *p = text; *p != '\0'; p = g_utf8_next_char (p))
    width += cells_at (p);
  return width;
}

/* Returns: (transfer full): @text in at most @width cells, up to @tail of them from its end. */
static char *
shorten (const char *text, int width, int tail)
{
  int left = text_width (text);
  if (left <= width)
    return g_strdup (text);
  if (width <= 0)
    return g_strdup ("");

  const char *p = text;
  for (int room = width - 1 - tail; cells_at (p) <= room; p = g_utf8_next_char (p))
    {
      room -= cells_at (p);
      left -= cells_at (p);
    }
  int head_length = (int)(p - text);
  for (; *p != '\0' && (left > tail || cells_at (p) == 0); p = g_utf8_next_char (p))
    left -= cells_at (p);
  return g_strdup_printf ("%.*s…%s", head_length, text, p);
}

void
line_write (LineWriter *writer, const char *style, const char *text)
{
  g_autofree char *shown = shorten (text, writer->limit - writer->column, 0);
  if (*shown == '\0')
    return;
  g_string_append_printf (writer->out, "%*s", writer->column - writer->written, "");
  if (writer->styled && style != NULL)
    g_string_append_printf (writer->out, "\033[%sm%s\033[0m", style, shown);
  else
    g_string_append (writer->out, shown);
  writer->column += text_width (shown);
  writer->written = writer->column;
}

void
line_write_name (LineWriter *writer, const char *style, const char *name, int width)
{
  g_autofree char *shown = shorten (name, width, width / 2);
  line_write (writer, style, shown);
}

void
line_move_to (LineWriter *writer, int column)
{
  writer->column = MAX (column, writer->written);
}

void
line_end (LineWriter *writer)
{
  g_string_append_c (writer->out, '\n');
  writer->column = writer->written = 0;
}
