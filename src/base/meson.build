library_sources += files(
  'directory.c',
  'error.c',
  'fd.c',
  'intern.c',
  'json-writer.c',
  'shared.c',
  'text.c',
)
