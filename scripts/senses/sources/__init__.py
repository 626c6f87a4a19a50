"""What notes are written from: the ledger's commands, the scan and the queue."""
