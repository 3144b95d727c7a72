/* Waiting for a thread that a hung disk or a stopped daemon may hold forever. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

/* Returns whether @thread ended within @timeout microseconds. @out_result may be NULL. */
static inline bool
timed_join (pthread_t thread, gint64 timeout, void **out_result)
{
  gint64 deadline = g_get_real_time () + timeout;
  struct timespec until = { deadline / G_USEC_PER_SEC, deadline % G_USEC_PER_SEC * 1000 };
  return pthread_timedjoin_np (thread, out_result, &until) == 0;
}

/* Runs @func in a new thread, and sets *@out_result only if it ends within @timeout microseconds.
 * Otherwise the thread goes on alone. Returns false and sets errno if no thread can start. */
static inline bool
timed_call (void *(*func) (void *), void *data, gint64 timeout, void **out_result)
{
  pthread_t thread;
  if ((errno = pthread_create (&thread, NULL, func, data)) != 0)
    return false;
  if (!timed_join (thread, timeout, out_result))
    pthread_detach (thread);
  return true;
}
