// What a watched program may ask of the kernel. Any other call, also one that a later kernel adds, is an outside effect.

const words = (text: string): string[] => text.trim().split(/\s+/);

/** They concern the process itself, or descriptors that it has. They are not traced, so they cost nothing. */
export const PRIVATE_CALLS = words(`
  read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek close close_range dup dup2 dup3
  pipe pipe2 fstat fstatfs fsync fdatasync sync syncfs sync_file_range fadvise64 readahead fallocate
  sendfile splice tee vmsplice copy_file_range fgetxattr flistxattr memfd_create getcwd
  poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
  eventfd eventfd2 signalfd signalfd4 timerfd_create timerfd_settime timerfd_gettime
  socket socketpair getsockname getpeername getsockopt setsockopt recvfrom recvmsg recvmmsg shutdown
  brk mmap munmap mremap mprotect madvise msync mincore mlock mlock2 munlock mlockall munlockall membarrier
  mbind get_mempolicy set_mempolicy pkey_alloc pkey_free pkey_mprotect map_shadow_stack mseal
  futex futex_waitv set_robust_list get_robust_list set_tid_address rseq arch_prctl prctl personality restart_syscall
  rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigpending rt_sigtimedwait sigaltstack pause alarm
  nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getitimer setitimer
  timer_create timer_settime timer_gettime timer_getoverrun timer_delete
  getpid getppid gettid getpgrp getpgid setpgid getsid setsid wait4 waitid exit exit_group
  getuid geteuid getgid getegid getresuid getresgid capget uname sysinfo getrandom getcpu getrusage
  getrlimit setrlimit prlimit64 getpriority setpriority ioprio_get ioprio_set
  sched_yield sched_getaffinity sched_setaffinity sched_getparam sched_setparam sched_getscheduler
  sched_setscheduler sched_getattr sched_get_priority_max sched_get_priority_min
`);

/** The trace of these is read, in `trace.ts`. */
export const TRACED_CALLS = words(`
  open openat openat2 creat execve execveat stat lstat newfstatat statx statfs access faccessat faccessat2
  readlink readlinkat getxattr lgetxattr listxattr llistxattr getdents getdents64 chdir fchdir umask
  mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 symlink symlinkat link linkat truncate ftruncate
  chmod fchmod fchmodat fchmodat2 chown lchown fchown fchownat utimensat setxattr lsetxattr fsetxattr
  removexattr lremovexattr fremovexattr flock fcntl ioctl clone clone3 fork vfork kill tkill tgkill pidfd_open
  pidfd_send_signal getgroups chroot unshare setuid setgid setreuid setregid setresuid setresgid
`);

/** Programs do without these when they fail: a ring that would hide their calls, and the cache of users' names. */
export const DISPENSABLE = 'io_uring_setup|sun_path="(/var)?/run/nscd/socket"';
