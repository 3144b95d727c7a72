/* Checks the tree of a snapshot, for the fuzz targets. */
#pragma once

#include "tree/tree.h"

/* Renders every file. Aborts if a name or a file is not valid. */
void check_whole_tree (Snapshot *snapshot);
