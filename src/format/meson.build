library_sources += files(
  'codec.c',
  'facts.c',
  'file-names.c',
  'index-map.c',
  'metadata.c',
  'properties.c',
  'tier-file.c',
)

subdir('values')
