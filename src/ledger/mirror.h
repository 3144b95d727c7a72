/* The mirror is a second copy of the database's segments and tier directories. It is only ever
 * appended to, so any copy of it is consistent, however slowly that was made. Each entry has its
 * own checksum and can be found without the others, so damage costs only the entries that it hit.
 */
#pragma once

#include "loader.h"
#include "state-dir.h"

typedef struct Mirror Mirror;

Mirror *mirror_new (void);
void mirror_free (Mirror *mirror);

/* For a new Mirror. An absent file is no error, and neither is damage: it is noted in @loader. */
bool mirror_read (Mirror *mirror, const StateDir *dir, Loader *loader, GError **error);

/* Whether the file that was read is there, and is whole but perhaps for its last entry. */
bool mirror_is_intact (const Mirror *mirror);

/* The bytes up to the end of the last entry. */
gint64 mirror_size (const Mirror *mirror);

/* How many rows it holds, with those that later ones have replaced. */
guint mirror_count_rows (const Mirror *mirror);

/* Appends to @fd, which is the file that was read, or else is empty. It sets errno on failure. */
bool mirror_append (Mirror *mirror, int fd, const Batch *batch);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Mirror, mirror_free)
