/* Passes requests from `segstat forget` to a daemon. Each request is a file in the ledger's
 * directory, so that the daemon stays the only writer of the ledger. */
#pragma once

#include "state-dir.h"

/* Works as ledger_send_request() does. */
bool requests_send (const char *directory, const ForgetRequest *request, GError **error);

/* Reads the oldest request into @out. Returns: (transfer full) (nullable): its file name. */
char *requests_find (const StateDir *dir, ForgetRequest *out);
