#include "loader.h"

#include "base/path.h"
#include "model/table-name.h"
#include "record.h"

Loader
loader_new (const ServerDirs *dirs, CompressionMode mode, const Query *query)
{
  return (Loader){ dirs, mode, *query, .contents = contents_new (), .other_rows = row_set_new () };
}

static RowSet *
rows_of_origin (Loader *loader, guint32 origin)
{
  Contents *contents = loader->contents;
  if (row_set_list (contents->rows)->len == 0)
    contents->origin = origin;
  return origin == contents->origin ? contents->rows : loader->other_rows;
}

bool
loader_wants_row (Loader *loader, const StoredRow *stored)
{
  /* A damaged row is wanted, so that loader_add_row() reports it. */
  if (stored->table == NULL || stored->name == NULL)
    return true;
  if (!query_covers (&loader->query, stored->table, stored->name))
    return false;

  const Row *row = row_set_find (rows_of_origin (loader, stored->origin), intern (stored->table),
                                 stored->name, stored->crc);
  loader->n_equal += row != NULL && stored->version == row->version;
  loader->n_replaced += row != NULL && stored->version > row->version;
  return row == NULL || stored->version > row->version;
}

bool
loader_add_row (Loader *loader, const StoredRow *stored, Shape *shape, PathList *path_list)
{
  if (shape == NULL || !path_is_name (stored->table) || !table_name_is_typed (stored->table, NULL)
      || !path_is_name (stored->name) || !record_is_intact (stored->record, stored->record_length))
    return false;

  RecordContext context = { loader->dirs, loader->mode, intern (stored->table),
                            stored->name, shape,        path_list };
  g_autoptr (StatCache) stat_cache = NULL;
  g_autoptr (Segment) segment =
      record_decode (stored->record, stored->record_length, &context, &stat_cache);
  if (segment == NULL)
    return false;

  gint64 now = time (NULL);
  segment->mtime = CLAMP (segment->mtime, 1, now);
  row_set_restore (rows_of_origin (loader, stored->origin),
                   &(Row){ segment, stat_cache,
                           .version = CLAMP (stored->version, 0, G_MAXINT64 / 2),
                           .gone_at = CLAMP (stored->gone_at, 0, now) });
  return true;
}

void
loader_note_damage (Loader *loader, const char *damage)
{
  loader->damage = loader->damage ?: intern (damage);
}

Contents *
loader_finish (Loader *loader)
{
  Contents *contents = loader->contents;
  g_autoptr (RowSet) earlier = loader->other_rows;
  if (row_set_version (earlier) > row_set_version (contents->rows))
    {
      earlier = contents->rows;
      contents->rows = loader->other_rows;
    }

  const GPtrArray *rows = row_set_list (earlier);
  for (guint i = 0; i < rows->len; i++)
    row_set_merge (contents->rows, rows->pdata[i], false);
  /* The versions of the result must not be compared with those of either source. */
  if (rows->len > 0)
    contents->origin = 0;
  return contents;
}
