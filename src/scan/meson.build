library_sources += files(
  'data-dir.c',
  'gentle-file.c',
  'path-map.c',
)
