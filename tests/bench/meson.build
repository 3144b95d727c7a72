
glib_dependency = dependency('glib-2.0', include_type: 'system')
executable('bench-generate', 'generate.c', 'synthetic-column.c', dependencies: glib_dependency)
executable('bench-reread', 'reread.c', dependencies: glib_dependency)
