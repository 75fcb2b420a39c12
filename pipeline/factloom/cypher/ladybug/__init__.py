"""The `factloom` dialect, which runs on the embedded engine Ladybug in a process of its own."""
