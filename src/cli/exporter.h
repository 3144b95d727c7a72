/* Makes an export's files match an generation. */
#pragma once

#include "export-dir.h"
#include "live/service.h"
#include "source/progress.h"

typedef struct
{
  const ExportDir *dir;
  bool with_segments;
  Service *service; /* if not NULL, its stopping cancels the work */
  Progress *progress;
} Exporter;

/* With @before, it writes only what differs from that generation. That must be the last one that
 * was written in full, and only @generation may have been tried since. Without @before, it compares
 * every file.
 *
 * Files with names that no tree has belong to someone else, and are left alone. */
bool exporter_write (const Exporter *exporter, Generation *before, Generation *generation,
                     GError **error);
