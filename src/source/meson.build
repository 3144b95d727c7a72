library_sources += files(
  'header.c',
  'inventory-read.c',
  'inventory-write.c',
  'json-reader.c',
  'kind.c',
  'override.c',
  'parallel.c',
  'replica-reader.c',
  'snapshot-builder.c',
  'source.c',
  'tables-dir.c',
)
