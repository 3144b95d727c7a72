library_sources += files(
  'error.c',
  'fd.c',
)
