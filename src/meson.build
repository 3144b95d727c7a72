library_sources = []

# A layer uses only the layers before it.
subdir('base')
subdir('format')
subdir('column')
subdir('model')
subdir('segment')
subdir('scan')
subdir('ledger')
subdir('stats')
subdir('live')
subdir('tree')
subdir('source')

if get_option('b_sanitize') == 'thread'
  library_sources += files('../tests/sanitizers/glib-sync.c')
endif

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

subdir('fuse')
subdir('cli')
