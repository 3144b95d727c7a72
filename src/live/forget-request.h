/* Applying `segstat forget` to a catalog, in the command itself or in a daemon. */
#pragma once

#include "catalog.h"

/* Returns how many segments have the index without its bytes. With @apply, those of them that can
 * change now lose it. */
guint forget_in_catalog (Catalog *catalog, const ForgetRequest *request, bool apply);
