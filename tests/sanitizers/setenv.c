/* Linked into sanitizer builds only. libfuse calls setenv() between fork() and exec(). glibc's
 * fork() makes malloc() safe there, but a sanitizer's malloc() can wait for a lock that a thread of
 * the parent held. This one does not allocate. segstat itself never sets a variable. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_VARIABLES 4096
#define MAX_CALLS 8

int
setenv (const char *name, const char *value, int replace)
{
  static char entries[MAX_CALLS][256];
  static char *variables[MAX_VARIABLES];
  static int calls;
  if (!replace && getenv (name) != NULL)
    return 0;

  size_t count = 0;
  unsetenv (name);
  while (environ[count] != NULL)
    count++;
  if (calls == MAX_CALLS || count + 2 > MAX_VARIABLES)
    abort ();

  snprintf (entries[calls], sizeof *entries, "%s=%s", name, value);
  memmove (variables, environ, count * sizeof *variables);
  variables[count] = entries[calls++];
  variables[count + 1] = NULL;
  environ = variables;
  return 0;
}
