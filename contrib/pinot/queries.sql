-- Sums count every replica, which is what the disks hold. Unknown sizes add nothing; the last
-- query counts them.

-- Bytes by table and tier.
SELECT tableName, tier, SUM(segmentSizeInBytes) AS bytes, DISTINCTCOUNT(segmentName) AS segments
FROM segstat GROUP BY tableName, tier ORDER BY bytes DESC LIMIT 100;

-- Bytes by server.
SELECT "server", SUM(segmentSizeInBytes) AS bytes, SUM(remoteSizeInBytes) AS remoteBytes
FROM segstat GROUP BY "server" ORDER BY bytes DESC LIMIT 100;

-- The costliest indexes.
SELECT tableName, "column", "index", SUM(sizeInBytes) AS bytes
FROM segstat WHERE sizeInBytes IS NOT NULL
GROUP BY tableName, "column", "index" ORDER BY bytes DESC LIMIT 20;

-- What each index type costs on the cold tier.
SELECT "index", SUM(sizeInBytes) AS bytes
FROM segstat WHERE tier = 'coldTier' AND sizeInBytes IS NOT NULL
GROUP BY "index" ORDER BY bytes DESC LIMIT 100;

-- Compression by codec.
SELECT codec, SUM(onDiskSizeInBytes) AS bytes,
  SUM(rawIngestSizeInBytes) / SUM(onDiskSizeInBytes) AS ratio
FROM segstat WHERE rawIngestSizeInBytes IS NOT NULL GROUP BY codec ORDER BY bytes DESC LIMIT 100;

-- Did a reload reach every replica? Each index of the column should have as many segments.
SELECT "server", "index", COUNT(*) AS segments
FROM segstat WHERE tableName = 'events_OFFLINE' AND "column" = 'country'
GROUP BY "server", "index" ORDER BY "server", "index" LIMIT 1000;

-- Indexes whose size is unknown.
SELECT tableName, COUNT(*) AS unknownSizes
FROM segstat WHERE sizeInBytes IS NULL AND "index" IS NOT NULL GROUP BY tableName LIMIT 100;
