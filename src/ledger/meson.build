library_sources += files(
  'blank-log.c',
  'ledger.c',
  'read.c',
  'record.c',
  'refresh.c',
  'remember.c',
  'store.c',
  'write.c',
)
