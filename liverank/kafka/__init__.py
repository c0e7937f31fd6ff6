"""Kafka holds the truth: its topics, and the records that are not part of the log."""
