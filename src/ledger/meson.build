library_sources += files(
  'blank-log.c',
  'ledger.c',
  'read.c',
  'record.c',
  'store.c',
  'write.c',
)
