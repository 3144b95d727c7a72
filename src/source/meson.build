library_sources += files(
  'data-dir.c',
  'header.c',
  'inventory-read.c',
  'inventory-write.c',
  'json-reader.c',
  'override.c',
  'parallel.c',
  'progress.c',
  'replica-reader.c',
  'snapshot-builder.c',
  'source.c',
  'tables-dir.c',
)
