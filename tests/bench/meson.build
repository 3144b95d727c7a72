glib_dependency = dependency('glib-2.0', include_type: 'system')
executable('bench-generate', 'generate.c', 'synthetic-column.c', dependencies: glib_dependency)
executable('bench-reread', 'reread.c', dependencies: glib_dependency)

# Where a short loop happens to lie can halve its speed, which would flatter us against a baseline.
executable(
  'bench-value-sizes',
  'value-sizes.c',
  c_args: cc.get_supported_arguments('-falign-loops=64'),
  dependencies: support_dependency,
)
