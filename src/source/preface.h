/* The object that introduces a source: an inventory's header, or a tree's summary.json. */
#pragma once

#include "pull.h"
#include "stats/snapshot.h"

#include <json-glib/json-glib.h>

/* Returns: (transfer full): the next value of @pull, which must be an object whose formatVersion is
 * from 1 to @newest_version. Narrows the mode of @snapshot to the one that it states. */
JsonObject *preface_read (Pull *pull, gint64 newest_version, Snapshot *snapshot, GError **error);

/* These take a node that may be NULL, and fail if it is not of their type. @what is for the
 * message. */

/* Returns: (transfer full): through text_restore(). */
char *preface_string (JsonNode *node, const char *what, GError **error);

/* Returns: (transfer none) */
JsonArray *preface_array (JsonNode *node, const char *what, GError **error);

/* Returns: a number of 0 or more, or UNKNOWN on failure. */
gint64 preface_count (JsonNode *node, const char *what, GError **error);
