#include "patient-stat.h"

#include "base/error.h"

#include <stdbool.h>

#define PATIENCE (G_TIME_SPAN_SECOND / 5)

/* Reference-counted, because the asking thread may outlive its owner. */
struct PatientStat
{
  char *path;
  GMutex lock; /* guards what follows */
  GCond answered;
  bool asking;
  gint64 deadline;
  struct stat last;
};

static void
clear (gpointer data)
{
  PatientStat *patient = data;
  g_free (patient->path);
  g_mutex_clear (&patient->lock);
  g_cond_clear (&patient->answered);
}

PatientStat *
patient_stat_new (const char *path, GError **error)
{
  struct stat status;
  if (lstat (path, &status) != 0)
    {
      fail_errno (error, "%s", path);
      return NULL;
    }

  PatientStat *patient = g_atomic_rc_box_new0 (PatientStat);
  patient->path = g_strdup (path);
  patient->last = status;
  g_mutex_init (&patient->lock);
  g_cond_init (&patient->answered);
  return patient;
}

void
patient_stat_free (PatientStat *patient)
{
  g_atomic_rc_box_release_full (patient, clear);
}

static gpointer
ask (gpointer data)
{
  PatientStat *patient = data;
  struct stat status;
  bool found = lstat (patient->path, &status) == 0 && S_ISDIR (status.st_mode);

  g_mutex_lock (&patient->lock);
  if (found)
    patient->last = status;
  patient->asking = false;
  g_cond_broadcast (&patient->answered);
  g_mutex_unlock (&patient->lock);
  patient_stat_free (patient);
  return NULL;
}

void
patient_stat_get (PatientStat *patient, struct stat *out)
{
  g_mutex_lock (&patient->lock);
  if (!patient->asking)
    {
      patient->asking = true;
      patient->deadline = g_get_monotonic_time () + PATIENCE;
      g_thread_unref (g_thread_new ("patient-stat", ask, g_atomic_rc_box_acquire (patient)));
    }
  while (patient->asking
         && g_cond_wait_until (&patient->answered, &patient->lock, patient->deadline))
    ;
  *out = patient->last;
  g_mutex_unlock (&patient->lock);
}
