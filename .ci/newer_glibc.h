// Stand-ins for what the cases use of a glibc later than 2.28. They are macros, since a function
// would get hooks and show in the profile.
#pragma once

#define closefrom(first)                                         \
    for (int closed_fd = (first); closed_fd < 1024; closed_fd++) \
    close(closed_fd)

#define _Fork() ((pid_t)syscall(SYS_fork))

#define mallinfo2 mallinfo
