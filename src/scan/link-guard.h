/* Root must not follow another user's symbolic link to a file that this user may not reach. So from
 * the first such link in a path, root uses the rights of the link's owner. In a process that is not
 * root, these functions restrict nothing. Any thread may call them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The user whose rights apply. If both ids are zero, the process's own rights apply. */
typedef struct
{
  uid_t uid;
  gid_t gid;
} User;

/* Like fd_open_foreign(), with the rights of *@user. If the path leads through a link, *@user may
 * become the link's owner. Pass it again for whatever is opened below the result. */
int guarded_open (int directory_fd, const char *path, int flags, User *user);

/* Whether rights must be limited for a link, or a path in a file, that @uid owns. */
bool user_needs_guard (uid_t uid);

/* Gives the calling thread the file access rights of @user, until user_end(). */
bool user_begin (User user);
void user_end (User user);
