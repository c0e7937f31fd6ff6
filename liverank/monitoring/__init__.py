"""What a process tells its operator: health, metrics and logs."""
