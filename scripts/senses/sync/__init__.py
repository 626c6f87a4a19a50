"""One vault on several devices: syncing by git, and settling conflict copies."""
