"""Small helpers and plain records that several parts share."""
