/* A directory's attributes, from a disk that may hang. Any thread may call these. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

typedef struct PatientStat PatientStat;

PatientStat *patient_stat_new (const char *path, GError **error);
void patient_stat_free (PatientStat *patient);

/* Gives the last answer if the disk fails, or has none within a moment. */
void patient_stat_get (PatientStat *patient, struct stat *out);
