/* What one name takes up on disk, and how to tell by stat alone that none of it has changed.
 * Immutable and reference-counted; any thread may use it. */
#pragma once

#include "base/shared.h"
#include "model/problem.h"
#include "scan/walk.h"

/* The paths of a name's files, which are the same for most segments. The ledger stores them. */
typedef Shared Layout;

/* Returns: (transfer full) (nullable): the layout whose Shared.bytes these are. */
Layout *layout_from_bytes (const guint8 *bytes, gsize length);

typedef struct
{
  const char *mount_point; /* interned */
  Bucket bucket;
  guint64 apparent; /* above G_MAXINT64 if too large to tell, as is the next */
  guint64 allocated;
} Charge;

#define TRACE_MAX_CHARGES (MAX_PLACES * N_PARTS * N_BUCKETS)

typedef struct
{
  gatomicrefcount references;
  guint n_charges;
  Layout *layout;
  guint64 fingerprint; /* of all its files' stamps */
  gint64 expires_ns;   /* when a look would find more though nothing changed; NEVER as a rule, and 0
                          if the fingerprint cannot be relied on */
  GPtrArray *problems; /* those that are no segment's own; NULL if there are none */
  Charge charges[];
} Trace;

/* The caller fills in the rest. */
Trace *trace_new (Layout *layout, const Charge *charges, guint n_charges);

/* The trace of a walk whose files have all been charged. @started_ns is when it began. */
Trace *trace_of_walk (const Walk *walk, Site *site, const Places *places, const char *table,
                      const char *name, gint64 started_ns);

Trace *trace_ref (Trace *trace);
void trace_unref (Trace *trace);

/* Whether two traces, either of which may be NULL, show the same in the tree. */
bool traces_look_alike (const Trace *a, const Trace *b);

/* Called before a root is touched. FALSE if it must not be. */
typedef bool (*RootGate) (const char *root, gpointer user_data);

/* Whether the name has just the parts in @presence, and a look would find them as they were. */
bool trace_holds (const Trace *trace, const Site *site, const Places *places, Presence presence,
                  const char *table, const char *name, RootGate gate, gpointer user_data);

/* Calls @func with the path of each directory in or under the name's plain copies. */
void trace_foreach_directory (const Trace *trace, const char *table, const char *name,
                              void (*func) (const char *path, gpointer user_data),
                              gpointer user_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Trace, trace_unref)
