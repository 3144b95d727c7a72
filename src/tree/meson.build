library_sources += files(
  'breakdown.c',
  'chart.c',
  'codec-totals.c',
  'disk-usage.c',
  'files.c',
  'group-by.c',
  'json-members.c',
  'metrics.c',
  'overview.c',
  'pinot-compression.c',
  'pinot-metadata.c',
  'pinot-size.c',
  'rankings.c',
  'report-html.c',
  'segment-json.c',
  'table-json.c',
  'table-tsv.c',
  'top-json.c',
  'tree.c',
)

report_style = configuration_data()
report_style.set_quoted('REPORT_STYLE', import('fs').read('report.css').replace('\n', '\\n'))
configure_file(output: 'report-style.h', configuration: report_style)
