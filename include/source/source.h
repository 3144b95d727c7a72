/* What a command reads figures from: data directories, inventories and `tables` directories. */
#pragma once

#include "engine/survey.h"

/* Returns: (transfer full): the cluster made of @names, which ends in NULL. It has only the tables
 * that @needs asks for, and fails if there are none. @progress may be NULL, and is called on the
 * calling thread; its total is 0 while that is not known. No other thread may be making files. */
Snapshot *sources_load (char *const *names, const Settings *settings, const Needs *needs,
                        ProgressFunc progress, gpointer user_data, GError **error);

/* Fails as sources_load() would if one of @names is no source, or if standard input or `state`
 * would have to serve two of them. For a command that loads them one by one. */
bool sources_check (char *const *names, const Settings *settings, GError **error);
