library_sources += files(
  'chunk-rows.c',
  'chunk.c',
  'clp-templates.c',
  'clp.c',
  'cursor.c',
  'dictionary.c',
  'encoded-index.c',
  'length-table.c',
  'lz4-walk.c',
  'packed-ids.c',
  'raw-index.c',
  'value-size.c',
)
