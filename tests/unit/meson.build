# Each test-NAME.c is one GLib test program.
unit_tests = [
  'file-names',
  'uncached-file',
  'index-map',
  'json-reader',
  'json-writer',
  'ledger',
  'metadata',
  'parallel',
  'properties',
  'refresh',
  'scheduler',
  'settings',
  'table',
  'text',
  'tier-file',
  'tree',
  'value-size-clp',
  'value-size-encoded',
  'value-size-fixtures',
  'value-size-raw',
]

foreach name : unit_tests
  test(
    name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: support_dependency),
    protocol: 'tap',
    env: {'G_TEST_SRCDIR': meson.project_source_root() / 'tests'},
    timeout: 300,
  )
endforeach
