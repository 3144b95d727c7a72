#include "ledger/blank-log.h"

#include "base/fd.h"

#include <fcntl.h>
#include <glib.h>

#define HEADER_BYTES 32
#define MAGIC 0x377f0682 /* its lowest bit gives the checksums' byte order */
#define INDEX_REGION_BYTES 32768

static bool
is_blank (int directory_fd, const char *name)
{
  guint32 words[HEADER_BYTES / sizeof (guint32) + 1];
  auto_fd int fd = openat (directory_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  gssize length = fd >= 0 ? read (fd, words, sizeof words) : -1;
  if (length <= HEADER_BYTES)
    return length == HEADER_BYTES;

  guint32 magic = GUINT32_FROM_BE (words[0]), page_size = GUINT32_FROM_BE (words[2]);
  return (magic & ~1u) != MAGIC || page_size < 512 || page_size > 65536
         || (page_size & (page_size - 1)) != 0;
}

/* Asked through SQLite, since closing the index ourselves would drop this process's locks on it. */
static bool
has_writer (sqlite3 *db)
{
  sqlite3_file *file = NULL;
  volatile void *region;
  sqlite3_file_control (db, NULL, SQLITE_FCNTL_FILE_POINTER, (void *)&file);
  int result = file->pMethods->xShmMap (file, 0, INDEX_REGION_BYTES, false, &region);
  file->pMethods->xShmUnmap (file, false);
  return result != SQLITE_READONLY_CANTINIT;
}

bool
blank_log_would_stall (sqlite3 *db, int directory_fd, const char *name)
{
  return is_blank (directory_fd, name) && !has_writer (db);
}
