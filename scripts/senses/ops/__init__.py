"""The open memory, the draft of a change, and the operations on notes."""
