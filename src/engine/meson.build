library_sources += files(
  'service.c',
)
