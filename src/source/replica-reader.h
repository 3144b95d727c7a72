/* Reads back what tree/segment-json.h writes. Faults go to the JsonReader. One thread at a time may
 * use a reader. */
#pragma once

#include "json-reader.h"
#include "model/segment.h"

typedef struct ReplicaReader ReplicaReader;

ReplicaReader *replica_reader_new (void);
void replica_reader_free (ReplicaReader *reader);

/* The caller walks a replica's object, so that it can pick out members of its own: it calls begin,
 * hands over each other member, and calls finish. Unknown members are skipped. */
void replica_reader_begin (ReplicaReader *reader);
void replica_reader_member (ReplicaReader *reader, JsonReader *json);

/* Returns: (transfer full) (nullable): NULL after a fault. */
Segment *replica_reader_finish (ReplicaReader *reader, JsonReader *json);

/* Reads an array of problems, and appends them to @problems. */
void json_read_problems (JsonReader *json, GPtrArray *problems);

/* Whether @name could be a directory's. Export makes directories of tables and segments. */
bool is_directory_name (const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ReplicaReader, replica_reader_free)
