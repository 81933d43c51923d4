# For the etcd inside Milvus, which otherwise keeps every revision until it is full, and then refuses writes.
auto-compaction-mode: revision
auto-compaction-retention: "1000"
quota-backend-bytes: 4294967296
