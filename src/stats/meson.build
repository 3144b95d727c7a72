library_sources += files(
  'drift.c',
  'generation.c',
  'snapshot.c',
  'table.c',
  'tally.c',
  'totals.c',
)
