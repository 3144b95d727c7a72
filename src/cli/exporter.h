/* Makes an export's files match an edition. */
#pragma once

#include "engine/service.h"
#include "export-dir.h"
#include "source/progress.h"

typedef struct
{
  const ExportDir *dir;
  bool with_segments;
  Service *service; /* if not NULL, its stopping cancels the work */
  Progress *progress;
} Exporter;

/* With @before, it looks only at what differs from that edition, which must be the last one written
 * in full; since then only @edition may have been tried. Without, it compares every file.
 *
 * Names that no tree could have are someone else's, and stay. */
bool exporter_write (const Exporter *exporter, Edition *before, Edition *edition, GError **error);
