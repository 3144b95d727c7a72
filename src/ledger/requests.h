/* How `segstat forget` reaches a daemon. Each request is a file in the ledger's directory, so that
 * only the daemon ever writes the ledger. */
#pragma once

#include "state-dir.h"

/* As ledger_send_request(). */
bool requests_send (const char *directory, const ForgetRequest *request, GError **error);

/* Returns: (transfer full) (nullable): the file name of the oldest request, which @out then is. */
char *requests_find (const StateDir *dir, ForgetRequest *out);
