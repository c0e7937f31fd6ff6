"""The local stack: real Kafka and Redis, installed without root and run as supervised child processes."""
