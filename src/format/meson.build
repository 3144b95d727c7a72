library_sources += files(
  'codec.c',
)

subdir('values')
