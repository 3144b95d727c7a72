library_sources += files(
  'codec.c',
  'metadata.c',
  'file-names.c',
  'index-map.c',
  'metadata-file.c',
  'properties.c',
  'size-keys.c',
  'tier-file.c',
)
