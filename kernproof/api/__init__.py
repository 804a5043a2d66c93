"""The public functions, which pick a subsystem; and batches and regions, of many claims."""
