#include "screen.h"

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
pen_write (Pen *pen, const char *style, const char *text)
{
  g_autofree char *shown = shorten (text, pen->limit - pen->column, 0);
  if (*shown == '\0')
    return;
  g_string_append_printf (pen->out, "%*s", pen->column - pen->written, "");
  if (pen->styled && style != NULL)
    g_string_append_printf (pen->out, "\033[%sm%s\033[0m", style, shown);
  else
    g_string_append (pen->out, shown);
  pen->column += text_width (shown);
  pen->written = pen->column;
}

void
pen_write_name (Pen *pen, const char *style, const char *name, int width)
{
  g_autofree char *shown = shorten (name, width, width / 2);
  pen_write (pen, style, shown);
}

void
pen_move_to (Pen *pen, int column)
{
  pen->column = MAX (column, pen->written);
}

void
pen_end_line (Pen *pen)
{
  g_string_append_c (pen->out, '\n');
  pen->column = pen->written = 0;
}
