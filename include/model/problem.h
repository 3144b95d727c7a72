/* A problem is something that an operator should know about. It is immutable and
 * reference-counted. */
#pragma once

#include "base/intern.h"
#include "base/size.h"

#include <stdbool.h>

/* The most serious kind is first. The ledger stores these numbers. */
typedef enum
{
  PROBLEM_DAMAGED,
  PROBLEM_UNREADABLE,
  PROBLEM_TIER_UNREACHABLE,
  PROBLEM_LEFTOVER,
  PROBLEM_STUCK,
  PROBLEM_DUPLICATE,
  PROBLEM_UNKNOWN_SIZE,
  PROBLEM_REPLICA_MISMATCH,
  PROBLEM_PARTIAL_COPY,
  PROBLEM_UNCONFIRMED,
  PROBLEM_DRIFT,
  N_PROBLEM_KINDS
} ProblemKind;

typedef enum
{
  SEVERITY_CRITICAL,
  SEVERITY_WARNING,
  SEVERITY_INFO,
  N_SEVERITIES
} Severity;

/* The causes that the code treats specially. The ledger stores these numbers. */
typedef enum
{
  CAUSE_OTHER,
  CAUSE_INDEX_DATA, /* it was found in index data, so it remains until that data changes */
  CAUSE_SHORT_FILE, /* a file is too short, possibly because a download has not finished */
  CAUSE_BAD_KEY,    /* a size key has an impossible value, which `segstat stamp` replaces */
  N_PROBLEM_CAUSES
} ProblemCause;

typedef struct
{
  ProblemKind kind;
  ProblemCause cause;
  const char *server; /* this and the next three may be NULL */
  const char *table;
  const char *segment;
  const char *path;
  gint64 size; /* or UNKNOWN */
  const char *detail;
} Problem;

/* Copies @fields and its strings. */
Problem *problem_new (const Problem *fields);
Problem *problem_ref (Problem *problem);
void problem_unref (Problem *problem);

/* Returns an empty array that owns its problems. */
GPtrArray *problem_array_new (void);

/* Adds a reference to each of @problems, which may be NULL, to @array. */
void problem_array_extend (GPtrArray *array, const GPtrArray *problems);

/* @problems may be NULL. */
bool problem_array_has_cause (const GPtrArray *problems, ProblemCause cause);

/* Compares problems for g_ptr_array_sort(). The order is total, and the most serious comes
 * first. */
int problem_compare_indirect (gconstpointer a, gconstpointer b);

guint64 problem_digest (const Problem *problem);

const char *problem_kind_name (ProblemKind kind);
Severity problem_kind_severity (ProblemKind kind);
const char *severity_name (Severity severity);
bool problem_kind_from_name (const char *name, ProblemKind *out_kind);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Problem, problem_unref)
