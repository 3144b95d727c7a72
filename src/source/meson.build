library_sources += files(
  'collection.c',
  'inventory-read.c',
  'inventory-write.c',
  'kind.c',
  'parallel.c',
  'preface.c',
  'pull.c',
  'replica-reader.c',
  'restate.c',
  'source.c',
  'tables-dir.c',
)
