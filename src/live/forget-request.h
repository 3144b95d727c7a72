/* Applies `segstat forget` to a catalog, in the command itself or in a daemon. */
#pragma once

#include "catalog.h"

/* Returns how many segments remember the index but lack its bytes. With @apply, it drops the index
 * from those of them that can change now. */
guint forget_in_catalog (Catalog *catalog, const ForgetRequest *request, bool apply);
