// Paths in a folder that stands for the root of another machine.
#pragma once

// The file that `path` would be after a chroot to `root`: absolute links start again at the root,
// and ".." stops there. NULL if the links make a loop. The caller frees it.
char *sysroot_resolve(const char *root, const char *path);
