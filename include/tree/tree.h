/* The tree of files, as data. Any thread may call these; none of them touches a disk. */
#pragma once

#include "model/query.h"
#include "stats/generation.h"

/* A directory as one generation has it, or one version of a file. Immutable and reference-counted.
 * A file's node is small, and keeps alive only what it needs to render the same bytes again: for a
 * segment's file, that segment's replicas. */
typedef struct TreeNode TreeNode;

/* Returns: (transfer full): the directory `tables`. */
TreeNode *tree_root (Generation *generation);

/* Returns: (transfer full) (nullable). @directory may be NULL. A raw table name is found too,
 * although it is not listed. */
TreeNode *tree_child (const TreeNode *directory, const char *name);

/* Calls @func for each entry, in a fixed order. @name lives as long as @directory. */
typedef void (*TreeListFunc) (const char *name, bool is_directory, gpointer user_data);
void tree_list (const TreeNode *directory, TreeListFunc func, gpointer user_data);

/* For two generations of a `segments` directory, calls @func for the names whose entries may
 * differ, far faster than comparing each one. Returns false, and calls nothing, where it cannot
 * tell. */
bool tree_list_changes (const TreeNode *before, const TreeNode *after, TreeListFunc func,
                        gpointer user_data);

TreeNode *tree_node_ref (TreeNode *node);
void tree_node_unref (TreeNode *node);

bool tree_node_is_directory (const TreeNode *node);

/* In seconds. A directory's never changes. */
gint64 tree_node_mtime (const TreeNode *node);

/* Two nodes of one path with the same version have the same bytes and mtime. A directory's version
 * changes whenever anything under it does. For `segments` and a segment's directory, it changes at
 * no other time. This call is cheap. */
guint64 tree_node_version (const TreeNode *node);

/* Returns: (transfer full): a file's bytes. */
GBytes *tree_node_render (const TreeNode *file);

/* What must be known to render the file at @path: its names below `tables`, ending in NULL. The
 * strings of @out_needs are borrowed from it. False if no tree has such a file. */
bool tree_path_needs (char *const *path, Query *out_needs);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TreeNode, tree_node_unref)
