/* Lines of text for a terminal, measured in its cells. All text is valid, printable UTF-8. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Parameters of the "select graphic rendition" sequence. The eight basic colours follow the user's
 * theme, light or dark. */
#define STYLE_PLAIN NULL
#define STYLE_BOLD "1"
#define STYLE_FAINT "2"
#define STYLE_RED "31"
#define STYLE_GREEN "32"
#define STYLE_YELLOW "33"
#define STYLE_BLUE "34"
#define STYLE_MAGENTA "35"
#define STYLE_CYAN "36"

/* Writes a line from left to right. Whatever passes @limit is cut, and marked with "…". */
typedef struct
{
  GString *out;
  bool styled;
  int limit;
  int column;  /* where the next text goes */
  int written; /* cells written; spaces are written only once text follows them */
} LineWriter;

int text_width (const char *text);

void line_write (LineWriter *writer, const char *style, const char *text);

/* As line_write(), but in at most @width cells. Names mostly differ at their ends, so a long one is
 * shortened in the middle. */
void line_write_name (LineWriter *writer, const char *style, const char *name, int width);

void line_move_to (LineWriter *writer, int column);
void line_end (LineWriter *writer);
