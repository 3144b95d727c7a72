/* Linked into ThreadSanitizer builds only. GLib locks with bare futexes and atomics, which the
 * sanitizer cannot see, so these stand in front of its functions and report the order they impose.
 * A primitive that is missing here shows up as a false race. */
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define REAL(function)                                                                             \
  ({                                                                                               \
    static gpointer found;                                                                         \
    if (__atomic_load_n (&found, __ATOMIC_RELAXED) == NULL)                                        \
      __atomic_store_n (&found, dlsym (RTLD_NEXT, #function), __ATOMIC_RELAXED);                   \
    (typeof (&(function)))__atomic_load_n (&found, __ATOMIC_RELAXED);                              \
  })

const char *default_suppressions (void) __asm__("__tsan_default_suppressions");

/* GLib's own use of memory is under locks that even this file cannot reach. */
const char *
default_suppressions (void)
{
  return "called_from_lib:libglib-2.0.so\ncalled_from_lib:libgobject-2.0.so\n";
}

void
g_mutex_lock (GMutex *mutex)
{
  REAL (g_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

gboolean
g_mutex_trylock (GMutex *mutex)
{
  gboolean locked = REAL (g_mutex_trylock) (mutex);
  if (locked)
    __tsan_acquire (mutex);
  return locked;
}

void
g_mutex_unlock (GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_mutex_unlock) (mutex);
}

void
g_cond_wait (GCond *cond, GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_cond_wait) (cond, mutex);
  __tsan_acquire (mutex);
}

gboolean
g_cond_wait_until (GCond *cond, GMutex *mutex, gint64 end_time)
{
  __tsan_release (mutex);
  gboolean signalled = REAL (g_cond_wait_until) (cond, mutex, end_time);
  __tsan_acquire (mutex);
  return signalled;
}

static gpointer
acquired (gpointer item)
{
  if (item != NULL)
    __tsan_acquire (item);
  return item;
}

void
g_async_queue_push (GAsyncQueue *queue, gpointer data)
{
  __tsan_release (data);
  REAL (g_async_queue_push) (queue, data);
}

gpointer
g_async_queue_pop (GAsyncQueue *queue)
{
  return acquired (REAL (g_async_queue_pop) (queue));
}

gpointer
g_async_queue_try_pop (GAsyncQueue *queue)
{
  return acquired (REAL (g_async_queue_try_pop) (queue));
}

gpointer
g_async_queue_timeout_pop (GAsyncQueue *queue, guint64 timeout)
{
  return acquired (REAL (g_async_queue_timeout_pop) (queue, timeout));
}

typedef struct
{
  GFunc run;
  gpointer user_data;
} PoolWork;

static void
run_pool_work (gpointer data, gpointer user_data)
{
  PoolWork *work = acquired (user_data);
  work->run (acquired (data), work->user_data);
  __tsan_release (&work->user_data);
}

GThreadPool *
g_thread_pool_new (GFunc func, gpointer user_data, gint max_threads, gboolean exclusive,
                   GError **error)
{
  /* Never freed, since workers may outlive their pool. */
  PoolWork *work = g_new (PoolWork, 1);
  *work = (PoolWork){ func, user_data };
  __tsan_release (work);
  return REAL (g_thread_pool_new) (run_pool_work, work, max_threads, exclusive, error);
}

gboolean
g_thread_pool_push (GThreadPool *pool, gpointer data, GError **error)
{
  __tsan_release (data);
  return REAL (g_thread_pool_push) (pool, data, error);
}

void
g_thread_pool_free (GThreadPool *pool, gboolean immediate, gboolean wait_)
{
  PoolWork *work = pool->user_data;
  REAL (g_thread_pool_free) (pool, immediate, wait_);
  if (wait_)
    __tsan_acquire (&work->user_data);
}

gboolean
g_atomic_ref_count_dec (gatomicrefcount *arc)
{
  return __atomic_sub_fetch (arc, 1, __ATOMIC_ACQ_REL) == 0;
}

/* Clearing one box may release others, so release_full() restores this afterwards. */
static _Thread_local GDestroyNotify clear_box;

static void
acquire_and_clear (gpointer box)
{
  __tsan_acquire (box);
  if (clear_box != NULL)
    clear_box (box);
}

void
g_atomic_rc_box_release_full (gpointer mem_block, GDestroyNotify clear_func)
{
  GDestroyNotify outer = clear_box;
  clear_box = clear_func;
  __tsan_release (mem_block);
  REAL (g_atomic_rc_box_release_full) (mem_block, acquire_and_clear);
  clear_box = outer;
}

void
g_atomic_rc_box_release (gpointer mem_block)
{
  g_atomic_rc_box_release_full (mem_block, NULL);
}

/* Its last holder frees the elements. */
void
g_ptr_array_unref (GPtrArray *array)
{
  __tsan_release (array);
  REAL (g_ptr_array_unref) (acquired (array));
}

/* The inline fast path of g_once_init_enter() is an atomic load of the same address. */
gboolean (g_once_init_enter) (volatile void *location)
{
  gboolean is_first = REAL (g_once_init_enter) (location);
  __tsan_acquire ((void *)location);
  return is_first;
}

void (g_once_init_leave) (volatile void *location, gsize result)
{
  __tsan_release ((void *)location);
  REAL (g_once_init_leave) (location, result);
}
