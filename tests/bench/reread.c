/* Prints, for each FILE, how many seconds it takes to open it, call fstat, read it and close it.
 *
 * Each round measures all the files, and the best round of each file is used. So noise affects all
 * files equally. */
#include <err.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROUNDS 15
#define ROUND_MICROSECONDS 5000

static void
read_once (const char *path)
{
  static char buffer[128 * 1024];
  struct stat status;
  int fd = open (path, O_RDONLY);
  if (fd < 0 || fstat (fd, &status) != 0)
    err (1, "%s", path);

  ssize_t length;
  while ((length = read (fd, buffer, sizeof buffer)) > 0)
    ;
  if (length < 0 || close (fd) != 0)
    err (1, "%s", path);
}

static double
time_round (const char *path)
{
  gint64 start = g_get_monotonic_time (), elapsed, reads = 0;
  do
    {
      /* The batches grow, so that reading the clock adds little to the result. */
      for (gint64 goal = 2 * reads + 1; reads < goal; reads++)
        read_once (path);
      elapsed = g_get_monotonic_time () - start;
    }
  while (elapsed < ROUND_MICROSECONDS);
  return (double)elapsed / G_USEC_PER_SEC / reads;
}

int
main (int argc, char **argv)
{
  if (argc < 2)
    errx (2, "usage: bench-reread FILE...");

  g_autofree double *best = g_new0 (double, argc);
  for (int round = 0; round < ROUNDS; round++)
    for (int i = 1; i < argc; i++)
      {
        double seconds = time_round (argv[i]);
        best[i] = round == 0 ? seconds : MIN (best[i], seconds);
      }
  for (int i = 1; i < argc; i++)
    printf ("%.9f\n", best[i]);
  return 0;
}
