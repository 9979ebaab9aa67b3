"""What nnlib runs on: files and the workspace, processes, the machine, and the installed versions."""
