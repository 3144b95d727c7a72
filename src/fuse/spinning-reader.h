/* Reads the kernel's requests without going to sleep between those of a burst.
 *
 * A backup makes several requests for each segment, microseconds apart, and waking a thread on
 * another core for each costs more than answering it. A process has one such session. */
#pragma once

#include <fuse_lowlevel.h>

/* Call it after mounting, and before the first request is served. */
void spinning_reader_install (struct fuse_session *session);
