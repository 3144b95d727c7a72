/* The inside of a NodeTable, for the two files that make it up. */
#pragma once

#include "node-table.h"

typedef enum
{
  DEPTH_OUTER, /* the directory that holds `tables` */
  DEPTH_TABLES,
  DEPTH_TABLE,
  DEPTH_SEGMENTS,
  DEPTH_SEGMENT,
} Depth;

typedef struct Node Node;

/* A backup makes three of these for each segment, so they are small. A directory has no TreeNode,
 * which would keep its edition alive: it is found again by its path. */
struct Node
{
  Node *parent;
  Node *previous, *next; /* among the parent's current children */
  union
  {
    struct
    {
      TreeNode *file;
      gint64 size; /* UNKNOWN until it is first rendered */
    };
    struct
    {
      Node *children;
      guint64 version;
    };
  };
  guint64 lookups; /* the kernel's references */
  ino_t inode;
  guint32 holds;   /* ours: children, current or not, and each Invalidation */
  guint32 opens;   /* of a directory */
  guint16 renders; /* lookups in this directory that are rendering a file */
  guint8 depth;
  bool is_directory : 1;
  bool is_current : 1;      /* a lookup of its name gives this node */
  bool was_opened : 1;      /* so the kernel may have cached its listing */
  bool listing_changed : 1; /* what the kernel has cached of it may be old */
  char name[];
};

struct NodeTable
{
  AccessOverrides overrides;
  RenderCache *renders;
  Node *outer;
  Node *tables;
  Node *mount_root; /* one of those two */

  GMutex lock; /* guards the nodes and what follows; never held while rendering or notifying */
  TreeNode *root;
  TreeNode *status_root; /* the status files come from this, which lags while root is announced */
  Access access;
  GHashTable *current; /* of Node, by parent and name */
  GHashTable *retired; /* of the other nodes */
};

fuse_ino_t node_id (const NodeTable *table, const Node *node);
Node *node_from_id (const NodeTable *table, fuse_ino_t id);

/* The rest need the lock. */

/* The current child of that name, or NULL. */
Node *node_find (NodeTable *table, Node *parent, const char *name);

/* Takes @node from under its name. It lives on for those who hold it. */
void node_retire (NodeTable *table, Node *node);

/* Frees @node, and then its parents, unless something holds them. */
void node_collect (NodeTable *table, Node *node);

bool node_is_status_file (const NodeTable *table, const Node *parent, const char *name);

/* The tree's access in @edition, with the overrides applied. */
Access node_table_access (const NodeTable *table, const Edition *edition);
