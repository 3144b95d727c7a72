scdoc = find_program('scdoc', native: true)

man_pages = []
foreach page : ['segstat.1', 'segstatfs.1', 'segstat.5']
  man_pages += custom_target(
    page,
    input: 'man' / page + '.scd',
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[1],
  )
endforeach
