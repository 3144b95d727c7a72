/* Everything known, as JSON Lines. Each server is one block, so inventories may be concatenated:
 *
 *   {"formatVersion":1,"server":"a","compression":"full","tables":["t_OFFLINE"],"problems":[]}
 *   a line for each of its segments, as in tree/segment-json.h
 *   {"segmentCount":1}
 *
 * The header's problems are those that no segment holds. Any thread may call these. */
#pragma once

#include "model/needs.h"
#include "stats/snapshot.h"

/* Between a source's reader and the thread that waits for it. Every field is atomic. */
typedef struct
{
  gint done;  /* segments */
  gint total; /* 0 while not known */
  gint cancelled;
} Errand;

/* Fails if the errand was called off. */
bool errand_check (Errand *errand, GError **error);

#define INVENTORY_FORMAT_VERSION 1
#define INVENTORY_MAX_LINE_MIB 64

typedef bool (*WriteFunc) (const char *data, gsize length, GError **error);

bool inventory_write (const Snapshot *snapshot, WriteFunc write_text, GError **error);

/* Returns: (transfer full): what @fd holds from here to its end, as collection_finish() gives it.
 * An error names the line, but not the source. */
Snapshot *inventory_read (int fd, const Needs *needs, Errand *errand, GError **error);
