library_sources += files(
  'error.c',
  'fd.c',
  'json-writer.c',
  'text.c',
)
