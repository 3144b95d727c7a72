/* Fills an overview's charts from a snapshot's totals. */
#pragma once

#include "stats/snapshot.h"
#include "tree/chart.h"

/* Fills every chart but those of disk usage. With @deep, @tables are the halves of one table, and
 * its indexes, codecs and segments are ranked too. */
void rank_tables (Chart charts[N_CHARTS], const GPtrArray *tables, bool deep);

/* The charts of the disk, for @table, a raw or a typed name, or for everything if it is NULL. */
void rank_usage (Chart charts[N_CHARTS], const Snapshot *snapshot, const char *table);
