/* Reads the kernel's requests, and does not sleep between those that come in quick succession.
 *
 * A backup makes several requests for each segment, microseconds apart. Waking a thread on another
 * core for each of them would cost more than answering it. */
#pragma once

#include <fuse_lowlevel.h>
#include <pthread.h>

/* It starts as zeros. A race on these fields can cost time, but never a request. */
typedef struct
{
  _Atomic pthread_t thread;
  _Atomic int64_t seen_at;
  _Atomic int backoff;
  _Atomic int requests_to_sleep_for;
} SpinningReader;

/* Call it after mounting, and before the first request is served. The session's user data must
 * begin with a SpinningReader. */
void spinning_reader_install (struct fuse_session *session);
