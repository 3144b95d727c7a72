/* libfuse 3.14 has no interface for passthrough, so we change two of its replies on their way to
 * the kernel. The constants and layouts are those of protocol 7.40 in linux/fuse.h. */
#include "passthrough.h"

#include <glib.h>
#include <linux/fuse.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <unistd.h>

typedef struct
{
  int32_t fd;
  uint32_t flags;
  uint64_t padding;
} BackingMap;

typedef struct
{
  struct fuse_in_header header;
  uint32_t major, minor, max_readahead, flags, flags2;
} InitRequest;

typedef struct
{
  uint32_t major, minor, max_readahead, flags;
  uint32_t limits[4];
  uint32_t flags2;
  uint32_t max_stack_depth;
} InitReply;

typedef struct
{
  uint64_t fh;
  uint32_t open_flags;
  int32_t backing_id;
} OpenReply;

#define INIT_EXTENDED (1U << 30)
#define INIT2_PASSTHROUGH (1U << (37 - 32))
#define OPEN_PASSTHROUGH (1U << 7)
#define BACKING_OPEN _IOW (229, 1, BackingMap)
#define BACKING_CLOSE _IOW (229, 2, uint32_t)

/* This is the most that the kernel allows. It lets the data be on overlayfs. */
#define STACK_DEPTH 2

static int device_fd = -1;

/* libfuse sends a reply on the thread that makes it, and answers INIT on the thread that read
 * it. */
static _Thread_local bool answering_init, init_offers_passthrough;
static _Thread_local int replying_backing_id;

static ssize_t
read_request (int fd, void *buffer, size_t size, void *user_data G_GNUC_UNUSED)
{
  ssize_t length = read (fd, buffer, size);
  const InitRequest *init = buffer;
  answering_init = length >= (ssize_t)sizeof *init && init->header.opcode == FUSE_INIT;
  init_offers_passthrough =
      answering_init && (init->flags & INIT_EXTENDED) && (init->flags2 & INIT2_PASSTHROUGH);
  return length;
}

static ssize_t
write_reply (int fd, struct iovec *parts, int count, void *user_data G_GNUC_UNUSED)
{
  if (answering_init && count == 2 && parts[1].iov_len >= sizeof (InitReply))
    {
      InitReply *init = parts[1].iov_base;
      /* Without this flag, a lookup on a hung disk blocks all others in its directory, even that of
       * `tables`. Before 3.17, libfuse does not pass the flag on. */
      init->flags |= FUSE_PARALLEL_DIROPS;
      if (init_offers_passthrough)
        {
          init->flags2 |= INIT2_PASSTHROUGH;
          init->max_stack_depth = STACK_DEPTH;
        }
    }
  else if (replying_backing_id > 0 && count == 2 && parts[1].iov_len == sizeof (OpenReply))
    {
      OpenReply *open = parts[1].iov_base;
      open->open_flags |= OPEN_PASSTHROUGH;
      open->backing_id = replying_backing_id;
    }
  return writev (fd, parts, count);
}

void
passthrough_install (struct fuse_session *session)
{
  static const struct fuse_custom_io io = { .read = read_request, .writev = write_reply };
  device_fd = fuse_session_fd (session);
  fuse_session_custom_io (session, &io, device_fd);
}

int
passthrough_register (int fd)
{
  int backing_id = ioctl (device_fd, BACKING_OPEN, &(BackingMap){ .fd = fd });
  return MAX (backing_id, 0);
}

void
passthrough_unregister (int backing_id)
{
  if (backing_id > 0)
    ioctl (device_fd, BACKING_CLOSE, &backing_id);
}

int
passthrough_reply_open (fuse_req_t request, const struct fuse_file_info *file, int backing_id)
{
  replying_backing_id = backing_id;
  int result = fuse_reply_open (request, file);
  replying_backing_id = 0;
  return result;
}
