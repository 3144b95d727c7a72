/* An entry is a Header, then the format version and its kind as varints, then its fields. */
#include "mirror.h"

#include "base/digest.h"
#include "base/fd.h"
#include "base/varint.h"
#include "record.h"

#include <fcntl.h>

#define MAGIC 0x6d4753f5
#define BUFFER_SIZE (128 << 10)

/* Its numbers are little-endian. */
typedef struct
{
  guint32 magic;
  guint32 length; /* of what follows the header, which the checksum covers */
  guint64 checksum;
} Header;

enum
{
  ENTRY_ROW,   /* the fields of a StoredRow, and its shape's hash */
  ENTRY_SHAPE, /* its bytes; it comes before the first row that needs it */
  ENTRY_TIER_DIRECTORY,
};

/* The position of a shape's bytes in the file. */
typedef struct
{
  guint64 hash;
  gint64 offset;
  gsize length;
} ShapeExtent;

void
mirror_reset (Mirror *mirror)
{
  g_clear_pointer (&mirror->shapes, g_hash_table_unref);
  *mirror = (Mirror){ .shapes = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL) };
}

/* A buffer for part of a file. The file is not mapped, because a restore may truncate it. */
typedef struct
{
  int fd;
  gint64 file_size;
  GByteArray *bytes;
  gint64 offset; /* of the bytes */
  int error;
} Window;

/* Returns NULL if the file does not have those bytes. */
static const guint8 *
window_get (Window *window, gint64 offset, gint64 length)
{
  if (offset + length > window->file_size)
    return NULL;
  if (offset < window->offset || offset + length > window->offset + window->bytes->len)
    {
      g_byte_array_set_size (window->bytes, MAX (length, BUFFER_SIZE));
      gssize count = pread (window->fd, window->bytes->data, window->bytes->len, offset);
      /* A read stops early at a bad block. Only a second read from there gives the error. */
      if (count >= 0 && count < length && pread (window->fd, &(char){ 0 }, 1, offset + count) != 0)
        count = -1, errno = EIO;
      window->error = count < 0 ? errno : window->error;
      window->offset = offset;
      g_byte_array_set_size (window->bytes, MAX (count, 0));
      if (count < length)
        return NULL;
    }
  return window->bytes->data + (offset - window->offset);
}

/* Whether an intact entry starts at @offset. If so, @out is what follows its header. */
static bool
find_entry (Window *window, gint64 offset, VarintCursor *out)
{
  Header header;
  const guint8 *bytes = window_get (window, offset, sizeof header);
  if (bytes == NULL)
    return false;
  memcpy (&header, bytes, sizeof header);
  guint32 length = GUINT32_FROM_LE (header.length);
  if (GUINT32_FROM_LE (header.magic) != MAGIC || length > G_MAXINT32 / 2
      || (bytes = window_get (window, offset + sizeof header, length)) == NULL)
    return false;
  *out = (VarintCursor){ bytes, bytes + length, false };
  return digest_bytes (0, bytes, length) == GUINT64_FROM_LE (header.checksum);
}

/* Returns: (transfer full) (nullable) */
static Shape *
read_shape (const Mirror *mirror, int fd, guint64 hash)
{
  const ShapeExtent *extent = g_hash_table_lookup (mirror->shapes, &hash);
  g_autofree guint8 *bytes = extent != NULL ? g_malloc (extent->length) : NULL;
  if (bytes == NULL || pread (fd, bytes, extent->length, extent->offset) != (gssize)extent->length
      || digest_bytes (0, bytes, extent->length) != hash)
    return NULL;
  return shape_from_bytes (bytes, extent->length);
}

static bool
read_row (Mirror *mirror, int fd, VarintCursor *cursor, Loader *loader)
{
  StoredRow stored;
  stored.origin = cursor_number (cursor);
  stored.version = cursor_number (cursor);
  stored.gone_at = cursor_number (cursor);
  stored.table = cursor_string (cursor);
  stored.name = cursor_string (cursor);
  stored.crc = varint_unfold (cursor_number (cursor));
  guint64 shape_hash = cursor_number (cursor);
  stored.record = cursor->at;
  stored.record_length = cursor->end - cursor->at;
  mirror->n_rows++;
  if (cursor->failed || !g_hash_table_contains (mirror->shapes, &shape_hash))
    return false;
  if (!loader_wants_row (loader, &stored))
    return true;
  g_autoptr (Shape) shape = read_shape (mirror, fd, shape_hash);
  return loader_add_row (loader, &stored, shape, NULL);
}

/* The entry must end at Mirror.size. Returns false if it is damaged. */
static bool
read_entry (Mirror *mirror, int fd, VarintCursor *cursor, Loader *loader)
{
  guint64 kind = cursor_number (cursor);
  if (kind == ENTRY_ROW)
    return read_row (mirror, fd, cursor, loader);
  if (kind == ENTRY_SHAPE)
    {
      gsize length = cursor->end - cursor->at;
      ShapeExtent extent = { digest_bytes (0, cursor->at, length), mirror->size - length, length };
      g_hash_table_add (mirror->shapes, g_memdup2 (&extent, sizeof extent));
      return true;
    }
  const char *path = cursor_required_string (cursor);
  if (kind != ENTRY_TIER_DIRECTORY || path[0] != '/')
    return false;
  g_hash_table_add (loader->contents->history.tier_directories, (gpointer)intern (path));
  return true;
}

bool
mirror_read (Mirror *mirror, const StateDir *dir, Loader *loader, GError **error)
{
  mirror_reset (mirror);
  auto_fd int fd = fd_open_foreign (dir->fd, MIRROR_FILE, O_NOFOLLOW);
  if (fd < 0)
    return errno == ENOENT
           || store_fail (error, STORE_ERROR_CANNOT_OPEN, MIRROR_FILE ": %s", g_strerror (errno));

  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  Window window = { .fd = fd, .file_size = lseek (fd, 0, SEEK_END), .bytes = bytes };
  mirror->is_intact = true;
  for (gint64 offset = 0; offset < window.file_size && window.error == 0;)
    {
      VarintCursor cursor;
      if (!find_entry (&window, offset, &cursor))
        {
          offset++;
          continue;
        }
      mirror->is_intact &= offset == mirror->size;
      mirror->size = offset += sizeof (Header) + (cursor.end - cursor.at);
      if (!store_check_format (cursor_number (&cursor), error))
        return false;
      mirror->is_intact &= read_entry (mirror, fd, &cursor, loader);
    }

  if (!mirror->is_intact)
    loader_note_damage (loader, MIRROR_FILE " is damaged");
  errno = window.error;
  return window.error == 0 || state_dir_fail (dir, MIRROR_FILE, error);
}

/* Returns where the entry starts in @out. */
static gsize
begin_entry (GString *out, guint kind)
{
  gsize start = out->len;
  g_string_set_size (out, start + sizeof (Header));
  varint_append (out, LEDGER_FORMAT_VERSION);
  varint_append (out, kind);
  return start;
}

static void
end_entry (GString *out, gsize start)
{
  gsize length = out->len - start - sizeof (Header);
  Header header = { GUINT32_TO_LE (MAGIC), GUINT32_TO_LE (length),
                    GUINT64_TO_LE (digest_bytes (0, out->str + out->len - length, length)) };
  memcpy (out->str + start, &header, sizeof header);
}

static void
append_row (Mirror *mirror, GString *out, GString *record, guint32 origin, const Row *row)
{
  const Shared *shape = &row->segment->shape->shared;
  if (!g_hash_table_contains (mirror->shapes, &shape->hash))
    {
      gsize start = begin_entry (out, ENTRY_SHAPE);
      ShapeExtent extent = { shape->hash, mirror->size + out->len, shape->length };
      g_hash_table_add (mirror->shapes, g_memdup2 (&extent, sizeof extent));
      g_string_append_len (out, (const char *)shape->bytes, shape->length);
      end_entry (out, start);
    }

  gsize start = begin_entry (out, ENTRY_ROW);
  varint_append (out, origin);
  varint_append (out, row->version);
  varint_append (out, row->gone_at);
  varint_append_string (out, row->segment->info.table);
  varint_append_string (out, row->segment->info.name);
  varint_append (out, varint_fold (row->segment->info.crc));
  varint_append (out, shape->hash);
  /* A stat cache only saves time, so it is left out. */
  record_encode (record, row->segment, NULL);
  g_string_append_len (out, record->str, record->len);
  end_entry (out, start);
  mirror->n_rows++;
}

static bool
write_out (Mirror *mirror, int fd, GString *out)
{
  mirror->size += out->len;
  bool is_written = fd_write_all (fd, out->str, out->len);
  g_string_truncate (out, 0);
  return is_written;
}

bool
mirror_append (Mirror *mirror, int fd, const Batch *batch)
{
  g_autoptr (GString) out = g_string_new (NULL);
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, batch->history.tier_directories);
  for (gpointer path; g_hash_table_iter_next (&iterator, &path, NULL);)
    {
      gsize start = begin_entry (out, ENTRY_TIER_DIRECTORY);
      varint_append_string (out, path);
      end_entry (out, start);
    }

  g_autoptr (GString) record = g_string_new (NULL);
  for (guint i = 0; i < batch->rows->len; i++)
    {
      append_row (mirror, out, record, batch->origin, &g_array_index (batch->rows, Row, i));
      if (out->len >= BUFFER_SIZE && !write_out (mirror, fd, out))
        return false;
    }
  return write_out (mirror, fd, out);
}
