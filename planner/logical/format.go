package logical

// Format returns the lines of EXPLAIN LOGICAL.
func Format(*Query) []string { return nil }
