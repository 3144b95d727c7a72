library_sources += files(
  'access.c',
  'change.c',
  'segment-stats.c',
  'problem.c',
  'segment.c',
  'shape.c',
  'table-name.c',
  'usage.c',
)
