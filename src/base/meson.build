library_sources += files(
  'error.c',
  'fd.c',
  'intern.c',
  'shared.c',
  'json-writer.c',
  'text.c',
)
