"""What a module requires, where it keeps narrow data, and what it takes from the host."""
