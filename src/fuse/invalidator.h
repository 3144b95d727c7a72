/* Publishes editions, and has the kernel drop what they replace.
 *
 * A notification waits for the requests under way in its directory. The thread that calls these
 * must therefore serve no requests and hold no lock. */
#pragma once

#include "node-table.h"

typedef struct Invalidator Invalidator;

Invalidator *invalidator_new (struct fuse_session *session, NodeTable *nodes);

/* The status files change last, so whoever reads that nothing is pending then reads new figures. */
void invalidator_publish (Invalidator *invalidator, Edition *edition);

void invalidator_free (Invalidator *invalidator);
