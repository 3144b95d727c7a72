library_sources += files(
  'service.c',
  'settings.c',
)
