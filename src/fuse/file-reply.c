#include "file-reply.h"

#include "base/fd.h"

#include <fcntl.h>
#include <sys/ioctl.h>

/* The most that one request asks for, and that Linux grants any user by default. */
#define PIPE_BYTES (1 << 20)

static void
pipe_free (int *ends)
{
  fd_clear (&ends[0]);
  fd_clear (&ends[1]);
  g_free (ends);
}

static GPrivate thread_pipe = G_PRIVATE_INIT ((GDestroyNotify)pipe_free);

/* Returns: (nullable): the ends of this thread's empty pipe. */
static const int *
get_pipe (void)
{
  int ends[2];
  if (g_private_get (&thread_pipe) == NULL && pipe2 (ends, O_CLOEXEC | O_NONBLOCK) == 0)
    {
      fcntl (ends[0], F_SETPIPE_SZ, PIPE_BYTES);
      g_private_set (&thread_pipe, g_memdup2 (ends, sizeof ends));
    }
  return g_private_get (&thread_pipe);
}

/* libfuse can splice from the file itself, but hides an error that follows some bytes. */
static bool
reply_by_splice (fuse_req_t request, int fd, size_t size, off_t offset)
{
  const int *ends = get_pipe ();
  if (ends == NULL)
    return false;
  size_t done = 0;
  gssize length = 1;
  while (done < size && (length = splice (fd, &offset, ends[1], NULL, size - done, 0)) > 0)
    done += length;

  struct fuse_bufvec bytes = FUSE_BUFVEC_INIT (done);
  bytes.buf[0].flags = FUSE_BUF_IS_FD | FUSE_BUF_FD_RETRY;
  bytes.buf[0].fd = ends[0];
  if (length >= 0)
    fuse_reply_data (request, &bytes, 0);

  /* What is left in it would start the next reply. */
  int left;
  if (ioctl (ends[0], FIONREAD, &left) < 0 || left > 0)
    g_private_replace (&thread_pipe, NULL);
  return length >= 0;
}

static bool
reply_by_copy (fuse_req_t request, int fd, size_t size, off_t offset)
{
  g_autofree char *buffer = g_malloc (size);
  size_t done = 0;
  for (gssize length = 1; done < size && length > 0; done += length)
    if ((length = TEMP_FAILURE_RETRY (pread (fd, buffer + done, size - done, offset + done))) < 0)
      return false;
  fuse_reply_buf (request, buffer, done);
  return true;
}

/* A splice also fails for want of a pipe or of room in it, so only a read tells of the disk. */
bool
reply_from_file (fuse_req_t request, int fd, size_t size, off_t offset)
{
  return reply_by_splice (request, fd, size, offset) || reply_by_copy (request, fd, size, offset);
}
