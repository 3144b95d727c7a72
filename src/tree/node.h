/* The inside of a TreeNode, for the files that implement tree/tree.h. */
#pragma once

#include "render.h"
#include "tree/tree.h"

typedef enum
{
  NODE_ROOT,
  NODE_TABLE,
  NODE_SEGMENTS,
  NODE_SEGMENT,
  NODE_CONSTANT_FILE,
  NODE_STATUS_FILE,
  NODE_TOP_FILE,
  NODE_TABLE_FILE,
  NODE_SEGMENT_FILE,
} NodeKind;

/* What a raw or a typed name stands for in one snapshot. */
typedef struct
{
  const char *name; /* interned */
  Table *halves[N_TABLE_TYPES];
} NamedTable;

/* Kept small: a backup holds three for every segment. */
struct TreeNode
{
  gatomicrefcount references;
  guint8 kind;
  guint8 file; /* a file's row in tree_files */
  guint8 mode;
  gint64 mtime;
  guint64 version;
  union
  {
    Snapshot *snapshot; /* NODE_TOP_FILE */
    Status *status;     /* NODE_STATUS_FILE */
    Replicas replicas;  /* NODE_SEGMENT and NODE_SEGMENT_FILE */
    struct
    {
      NamedTable table; /* NODE_TABLE, NODE_SEGMENTS and NODE_TABLE_FILE */
      union
      {
        GPtrArray *servers; /* NODE_TABLE_FILE */
        Edition *edition;   /* NODE_ROOT and NODE_TABLE */
      };
    };
  };
};

/* These return a new node, which holds what it needs of their arguments. */

TreeNode *tree_node_new_top_file (const TreeNode *root, const TreeFile *file);

/* @name is raw or typed. NULL if there is no such table. */
TreeNode *tree_node_new_table (const TreeNode *root, const char *name);

TreeNode *tree_node_new_table_file (const TreeNode *directory, const TreeFile *file);
TreeNode *tree_node_new_segments (const TreeNode *table);

/* The directory of a segment, or with @file one of its files. */
TreeNode *tree_node_new_segment (const TreeFile *file, gint64 epoch, const Replicas *replicas);
