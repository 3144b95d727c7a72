library_sources += files(
  'codec.c',
  'facts.c',
  'file-names.c',
  'index-map.c',
  'metadata.c',
  'properties.c',
  'size-keys.c',
  'tier-file.c',
)

subdir('values')
