/* Replacing a file in a segment that nothing is using. */
#pragma once

#include "scan/scanner.h"

/* Fails if a process has a file of the scanner's copy open or mapped, or if that cannot be told. */
gboolean copy_check_unused (const Scanner *scanner, GError **error);

/* Replaces the copy's file @entry in one step, keeping its owner and mode, unless it has changed
 * since the walk. */
gboolean copy_replace_file (const Scanner *scanner, const Entry *entry, const GString *text,
                            GError **error);
