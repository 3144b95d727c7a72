/* A counter for each thread. It tells other threads whether this one works or is stuck on a
 * disk. */
#pragma once

#include <stdatomic.h>

extern _Thread_local _Atomic unsigned thread_progress;

/* A long task calls this after each small step. */
static inline void
thread_note_progress (void)
{
  /* Only this thread writes its counter, so the addition need not be atomic. */
  unsigned steps = atomic_load_explicit (&thread_progress, memory_order_relaxed);
  atomic_store_explicit (&thread_progress, steps + 1, memory_order_relaxed);
}
