library_sources += files(
  'access.c',
  'change.c',
  'figures.c',
  'problem.c',
  'segment.c',
  'shape.c',
  'table-name.c',
  'usage.c',
)
