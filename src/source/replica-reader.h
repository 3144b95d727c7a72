/* Reads what tree/segment-json.h writes. Errors are recorded in the JsonReader. One thread at a
 * time may use a reader. */
#pragma once

#include "json-reader.h"
#include "model/segment.h"

typedef struct ReplicaReader ReplicaReader;

ReplicaReader *replica_reader_new (void);
void replica_reader_free (ReplicaReader *reader);

/* The caller loops over a replica's members, so that it can handle some of them itself. It calls
 * begin, then member for each of the others, and then finish. Unknown members are skipped. */
void replica_reader_begin (ReplicaReader *reader);
void replica_reader_member (ReplicaReader *reader, JsonReader *json);

/* Returns: (transfer full) (nullable): NULL after an error. */
Segment *replica_reader_finish (ReplicaReader *reader, JsonReader *json);

/* Reads an array of problems, and appends them to @problems. */
void json_read_problems (JsonReader *json, GPtrArray *problems);

/* Whether a directory can have @name. An export makes one for each table and segment. */
bool is_directory_name (const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ReplicaReader, replica_reader_free)
