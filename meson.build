project(
  'segstat',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=release', 'debug=true'],
)

cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  '-DFUSE_USE_VERSION=312',
  '-DSEGSTAT_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wmissing-prototypes',
    '-Wstrict-prototypes',
    '-Wformat=2',
    '-Wvla',
    '-fno-plt',
  ),
  language: 'c',
)

library_dependencies = [
  dependency('glib-2.0', version: '>= 2.74', include_type: 'system'),
  dependency('sqlite3', version: '>= 3.35'),
  dependency('liblz4'),
  dependency('libzstd'),
  dependency('snappy'),
  dependency('zlib'),
  dependency('libxxhash'),
  dependency('libsystemd'),
  dependency('threads'),
]
headers = include_directories('include')

subdir('src')
subdir('doc')
subdir('contrib')
subdir('tests')

# Everything that is installed, for builds that have no use for the tests.
alias_target('product', segstat, segstatfs, man_pages)
