# What the C tests, fuzz targets and benchmarks share.
support_dependencies = [segstat_dependency, dependency('json-glib-1.0', include_type: 'system')]
support_dependency = declare_dependency(
  link_with: static_library(
    'support',
    'metadata-reading.c',
    'index-builder.c',
    'memory-files.c',
    'tree-checks.c',
    'value-checks.c',
    dependencies: support_dependencies,
  ),
  include_directories: '.',
  dependencies: support_dependencies,
)
