"""Write an output and its sidecars, and open them again. It may touch `datasets` and the rooms below it."""
