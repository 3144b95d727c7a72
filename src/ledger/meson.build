library_sources += files(
  'ledger.c',
  'read.c',
  'record.c',
  'refresh.c',
  'remember.c',
  'store.c',
  'write.c',
)
