library_sources += files(
  'refresh.c',
  'remember.c',
)
