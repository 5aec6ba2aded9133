// Appends to a file of frames, and mends an append that was torn.
//
// Others may append at any moment, so the file is never truncated. The part of a frame that was
// written becomes padding instead, which readers and zstd skip.
#pragma once

#include "libraw/store/frame_walk.h"

// How much padding makes a small frame lie within one page, where no death can tear it.
size_t padding_before(uint64_t file_size, struct piece frame);

// Appends with one system call. Returns how many bytes that wrote, or a negative errno.
long append_frames(int fd, size_t padding, struct piece frame);

// 0 if append_frames wrote `size` bytes, as it should have; else the error.
int error_of_write(long written, size_t size);

// Mends the append that has just written only `written` bytes of the frame through `fd`. Returns
// whether it could.
bool mend_own_tear(int fd, const char *path, struct piece frame, size_t written);

// Mends every torn frame from `offset` on. It is safe while others append.
void mend_tears(int fd, const char *path, uint64_t offset);
