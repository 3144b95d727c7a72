segstat = executable(
  'segstat',
  files(
    'command.c',
    'main.c',
    'progress.c',
  ),
  dependencies: segstat_dependency,
  build_by_default: false,
)
