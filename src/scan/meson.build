library_sources += files(
  'gentle-file.c',
)
