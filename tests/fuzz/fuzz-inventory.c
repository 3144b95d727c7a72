/* Each input that is accepted as an inventory must render as a tree. It must also stay the same
 * when it is written and read again. */
#include "base/fd.h"
#include "fuzz.h"
#include "source/inventory.h"
#include "tree-checks.h"

#include <sys/mman.h>

static GString *written;

static bool
collect (const char *data, gsize length, GError **error G_GNUC_UNUSED)
{
  g_string_append_len (written, data, (gssize)length);
  return true;
}

static GString *
write_inventory (const Snapshot *snapshot)
{
  written = g_string_new (NULL);
  inventory_write (snapshot, collect, NULL);
  return g_steal_pointer (&written);
}

static Snapshot *
read_inventory (const void *data, gsize size, GError **error)
{
  auto_fd int fd = memfd_create ("inventory", MFD_CLOEXEC);
  gssize stored = pwrite (fd, data, size, 0);
  g_assert_cmpint (stored, ==, size);
  return inventory_read (fd, &(Query){ .value_sizes = true }, &(Progress){ 0 }, error);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (Snapshot) snapshot = read_inventory (data, size, &error);
  g_assert_true ((snapshot == NULL) == (error != NULL));
  if (snapshot == NULL)
    return 0;

  check_whole_tree (snapshot);

  g_autoptr (GString) first = write_inventory (snapshot);
  g_autoptr (Snapshot) again = read_inventory (first->str, first->len, &error);
  g_assert_no_error (error);
  g_autoptr (GString) second = write_inventory (again);
  g_assert_cmpstr (first->str, ==, second->str);
  return 0;
}
