/* Everything known, as JSON Lines. Each server is one block, so inventories may be concatenated:
 *
 *   {"formatVersion":1,"server":"a","compression":"full","tables":["t_OFFLINE"],"problems":[]}
 *   a line for each of its segments, as in tree/segment-json.h
 *   {"segmentCount":1}
 *
 * The header lists the problems that belong to no segment. Any thread may call these. */
#pragma once

#include "model/query.h"
#include "source/progress.h"
#include "stats/snapshot.h"

#define INVENTORY_FORMAT_VERSION 1
#define INVENTORY_MAX_LINE_MIB 64

typedef bool (*WriteFunc) (const char *data, gsize length, GError **error);

bool inventory_write (const Snapshot *snapshot, WriteFunc write_text, GError **error);

/* Returns: (transfer full): the inventory that @fd holds, from here to its end. Tables that are not
 * needed are empty. An error names the line, but not the source. */
Snapshot *inventory_read (int fd, const Query *query, Progress *progress, GError **error);
