#include "model/problem.h"

#include "base/digest.h"

static const struct
{
  const char *name;
  Severity severity;
} kinds[N_PROBLEM_KINDS] = {
  [PROBLEM_DAMAGED] = { "damaged", SEVERITY_CRITICAL },
  [PROBLEM_UNREADABLE] = { "unreadable", SEVERITY_CRITICAL },
  [PROBLEM_TIER_UNREACHABLE] = { "tierUnreachable", SEVERITY_CRITICAL },
  [PROBLEM_LEFTOVER] = { "leftover", SEVERITY_WARNING },
  [PROBLEM_STUCK] = { "stuck", SEVERITY_WARNING },
  [PROBLEM_DUPLICATE] = { "duplicate", SEVERITY_WARNING },
  [PROBLEM_UNKNOWN_SIZE] = { "unknownSize", SEVERITY_WARNING },
  [PROBLEM_REPLICA_MISMATCH] = { "replicaMismatch", SEVERITY_WARNING },
  [PROBLEM_PARTIAL_COPY] = { "partialCopy", SEVERITY_INFO },
  [PROBLEM_UNCONFIRMED] = { "unconfirmed", SEVERITY_INFO },
  [PROBLEM_DRIFT] = { "drift", SEVERITY_INFO },
};

Problem *
problem_new (const Problem *fields)
{
  Problem *problem = g_atomic_rc_box_new (Problem);
  *problem = *fields;
  problem->server = intern (fields->server);
  problem->table = intern (fields->table);
  problem->segment = g_strdup (fields->segment);
  problem->path = g_strdup (fields->path);
  problem->detail = g_strdup (fields->detail);
  return problem;
}

static void
problem_clear (Problem *problem)
{
  g_free ((char *)problem->segment);
  g_free ((char *)problem->path);
  g_free ((char *)problem->detail);
}

Problem *
problem_ref (Problem *problem)
{
  return g_atomic_rc_box_acquire (problem);
}

void
problem_unref (Problem *problem)
{
  g_atomic_rc_box_release_full (problem, (GDestroyNotify)problem_clear);
}

GPtrArray *
problem_array_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify)problem_unref);
}

void
problem_array_extend (GPtrArray *array, const GPtrArray *problems)
{
  for (guint i = 0; problems != NULL && i < problems->len; i++)
    g_ptr_array_add (array, problem_ref (problems->pdata[i]));
}

bool
problem_array_has_cause (const GPtrArray *problems, ProblemCause cause)
{
  for (guint i = 0; problems != NULL && i < problems->len; i++)
    if (((Problem *)problems->pdata[i])->cause == cause)
      return true;
  return false;
}

int
problem_compare_indirect (gconstpointer a, gconstpointer b)
{
  const Problem *x = *(Problem *const *)a, *y = *(Problem *const *)b;
  return ((int)x->kind - (int)y->kind)
             ?: g_strcmp0 (x->table, y->table)
             ?: g_strcmp0 (x->segment, y->segment)
             ?: g_strcmp0 (x->server, y->server)
             ?: g_strcmp0 (x->path, y->path)
             ?: g_strcmp0 (x->detail, y->detail) ?: (x->size > y->size) - (x->size < y->size);
}

guint64
problem_digest (const Problem *problem)
{
  guint64 digest = digest_numbers (0, problem->kind, problem->size);
  const char *texts[] = { problem->table, problem->segment, problem->path, problem->detail };
  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    digest = digest_string (digest, texts[i]);
  return digest;
}

const char *
problem_kind_name (ProblemKind kind)
{
  return kinds[kind].name;
}

Severity
problem_kind_severity (ProblemKind kind)
{
  return kinds[kind].severity;
}

const char *
severity_name (Severity severity)
{
  static const char *const names[N_SEVERITIES] = { "critical", "warning", "info" };
  return names[severity];
}

bool
problem_kind_from_name (const char *name, ProblemKind *out_kind)
{
  for (ProblemKind kind = 0; kind < N_PROBLEM_KINDS; kind++)
    if (g_str_equal (name, kinds[kind].name))
      {
        *out_kind = kind;
        return true;
      }
  return false;
}
