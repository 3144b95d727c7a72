# Each test-NAME.c is one GLib test program.
unit_tests = [
  'json-writer',
  'text',
  'tree',
]

foreach name : unit_tests
  test(
    name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: segstat_dependency),
    protocol: 'tap',
    env: {'G_TEST_SRCDIR': meson.project_source_root() / 'tests'},
    timeout: 300,
  )
endforeach
