subdir('support')
subdir('unit')
subdir('bench')
subdir('fuzz')
