# Each fuzz-NAME.c has its seeds and past finds in corpus/NAME, which a test replays.
fuzz_targets = [
  'index-map',
  'inventory',
  'ledger-record',
  'metadata',
  'tier-file',
  'values',
]

# ./run makes such a build.
is_for_libfuzzer = '-fsanitize=fuzzer-no-link' in get_option('c_args')

foreach name : fuzz_targets
  source = 'fuzz-' + name + '.c'
  test(
    'fuzz-' + name,
    executable('replay-' + name, source, 'replay.c', dependencies: support_dependency),
    args: meson.current_source_dir() / 'corpus' / name,
    protocol: 'tap',
  )
  if is_for_libfuzzer
    executable(
      'fuzz-' + name,
      source,
      dependencies: support_dependency,
      link_args: '-fsanitize=fuzzer',
    )
  endif
endforeach
