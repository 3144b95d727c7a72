install_data(
  'completion/segstat',
  'completion/segstatfs',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)

configure_file(
  input: 'systemd/segstatfs@.service.in',
  output: 'segstatfs@.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/system',
)
