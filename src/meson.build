library_sources = []

# A layer uses only the layers before it.
subdir('base')
subdir('format')
subdir('scan')

libsegstat = static_library(
  'segstat',
  library_sources,
  include_directories: headers,
  dependencies: library_dependencies,
)
segstat_dependency = declare_dependency(
  link_with: libsegstat,
  include_directories: headers,
  dependencies: library_dependencies,
)
