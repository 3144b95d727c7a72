library_sources += files(
  'drift.c',
  'edition.c',
  'snapshot.c',
  'table.c',
  'tally.c',
  'totals.c',
)
