"""The views of the ranks in Redis, which both layers write and serving reads. All of it can be rebuilt from Kafka."""
