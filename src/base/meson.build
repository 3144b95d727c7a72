library_sources += files(
  'error.c',
  'fd.c',
  'shared.c',
  'json-writer.c',
  'text.c',
)
