/* The fields of a NodeTable, for node-table.c and invalidator.c. */
#pragma once

#include "node-table.h"
#include "render-cache.h"

typedef enum
{
  DEPTH_OUTER, /* the directory that holds `tables` */
  DEPTH_TABLES,
  DEPTH_TABLE,
  DEPTH_SEGMENTS,
  DEPTH_SEGMENT,
} Depth;

typedef struct Node Node;

/* A backup makes three of these for each segment, so they must be small. A directory is found by
 * its path each time, because its TreeNode would keep a whole generation in memory. */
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
  guint32 holds;   /* our references: children, opens and invalidations */
  guint32 opens;   /* of a directory */
  guint16 renders; /* lookups in this directory that are rendering a file */
  guint8 depth;
  bool is_directory : 1;
  bool is_current : 1;      /* a lookup of its name gives this node */
  bool was_opened : 1;      /* so the kernel may have cached its listing */
  bool listing_changed : 1; /* what the kernel has cached of it may be old */
  char name[];
};

/* Something that the kernel has cached and must drop. It holds its node. */
typedef struct
{
  Node *node;
  bool is_entry; /* the node's name in its parent, and not its attributes and contents */
} Invalidation;

struct NodeTable
{
  AccessOverrides overrides;
  RenderCache *renders;
  Node *outer;
  Node *tables;
  Node *mount_root; /* one of those two */
  GArray *overdue;  /* of Invalidation; only the publishing thread uses it */

  GMutex lock; /* guards the nodes and what follows; never held while rendering or notifying */
  TreeNode *root;
  TreeNode *status_root; /* for the status files; it follows root once the kernel is told */
  Access access;
  GHashTable *current; /* of Node, by parent and name */
  GHashTable *retired; /* of the other nodes */
};

fuse_ino_t node_id (const NodeTable *table, const Node *node);

/* The rest need the lock. */

/* The current child of that name, or NULL. */
Node *node_find (NodeTable *table, Node *parent, const char *name);

/* Makes lookups stop finding @node. It lives on for those who hold it. */
void node_retire (NodeTable *table, Node *node);

/* Drops one hold. Frees @node, and then its parents, if nothing else refers to them. */
void node_release (NodeTable *table, Node *node);

bool node_is_status_file (const NodeTable *table, const Node *parent, const char *name);

/* The tree's access in @generation, with the overrides applied. */
Access node_table_access (const NodeTable *table, const Generation *generation);
