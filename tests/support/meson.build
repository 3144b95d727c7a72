# What the C tests, fuzz targets and benchmarks share.
support_dependency = declare_dependency(
  link_with: static_library(
    'support',
    'metadata-reading.c',
    'index-builder.c',
    'memory-files.c',
    'value-checks.c',
    dependencies: segstat_dependency,
  ),
  include_directories: '.',
  dependencies: [segstat_dependency, dependency('json-glib-1.0', include_type: 'system')],
)
