"""The batch layer: MapReduce jobs over Kafka partitions."""
