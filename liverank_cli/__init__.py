"""The command line and the local stack: the only place that assembles the parts."""
