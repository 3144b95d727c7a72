library_sources += files(
  'completeness.c',
  'events.c',
  'files.c',
  'inspect.c',
  'observe.c',
  'refresh.c',
  'remember.c',
  'rule-columns.c',
  'rule-indexes.c',
  'stamp.c',
)
