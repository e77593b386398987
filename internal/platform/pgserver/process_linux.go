package pgserver

// reachable names a folder by the descriptor that the child inherits. That way in needs no
// permission on the folder's parents, such as /root, and is short and plain whatever they are called.
func reachable(string) string { return "/proc/self/fd/3" }
