library_sources += files(
  'breakdown.c',
  'codec-totals.c',
  'disk-usage.c',
  'files.c',
  'pinot-compression.c',
  'pinot-metadata.c',
  'pinot-size.c',
  'segment-json.c',
  'table-json.c',
  'table-tsv.c',
  'top-json.c',
  'tree.c',
)
